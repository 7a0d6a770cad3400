/* The models of sends, receives and matched probes. A send packs its buffer at once, and a receive unpacks at the end. */
#pragma once
#include "buffers.h"
#include "messages.h"
#include "requests.h"

/* By its name, the engine knows that such a table starts each request empty. */
static struct buffer __adcc_own_receives[SLOTS];
static void *__adcc_own_persistent_buffers[SLOTS];

HELPER long reals_in(const struct buffer *buffer, int count, int peer) { return peer == PROC_NULL ? 0 : count * buffer->item.reals; }

/* Returns the pending transfer. */
HELPER long begin(int way, const struct buffer *buffer, int count, Name type, int peer, int tag, Name comm) {
  long reals = reals_in(buffer, count, peer), channel = OPAQUE(open_channel, comm);
  refuse_bottom(buffer->item.holds == DOUBLES ? (void *)buffer->doubles : buffer->floats, reals);
  long pending = OPAQUE(new_transfer, channel, way, type, reals, peer, tag);
  if (way == RECEIVE) return pending;
  double *packed = unset_block(reals * sizeof *packed);
  pack(buffer, 0, reals, packed);
  send_varying(pending, channel, peer, OPAQUE(new_key, 0), 0, reals && __adcc_library_tangents(packed), packed, reals);
  return free(packed), pending;
}

HELPER void arrive(long pending, const struct buffer *buffer) {
  long reals = OPAQUE(count_arrivals, pending);
  double *packed = unset_block(reals * sizeof *packed);
  struct receipt receipt;
  receive_varying(pending, __adcc_library_tangents(packed) ? 0 : -1, (long *)&receipt, packed, reals);
  unpack(buffer, 0, reals, packed);
  free(packed);
}

HELPER void report(Status *status, const Status *outcome) {
  if (status != IGNORED) *status = *outcome;
}

HELPER void end(int way, long pending, const struct buffer *buffer, Status *status) {
  Status outcome;
  if (way == RECEIVE) arrive(pending, buffer);
  OPAQUE(conclude, pending, BYTES_OUT(&outcome));
  report(status, &outcome);
}

HELPER long put_aside(int way, long pending, const struct buffer *buffer) {
  if (way == RECEIVE) __adcc_own_receives[OPAQUE(new_slot, pending)] = *buffer;
  return pending;
}

/* Ends a model with a receive that the library makes, and that must not take reals for bytes. */
#define RECEIVE_PLAINLY(c, fortran, type, ...)                                                   \
  do {                                                                                           \
    if (measures_of(type).holds == INTEGERS) ORIGINAL(c, fortran, __VA_ARGS__, status);          \
    Status outcome;                                                                              \
    int code = LIBRARY(c, fortran, __VA_ARGS__, &outcome);                                       \
    ENTER, OPAQUE(check_receipt, AD_CONST((char *)&outcome, sizeof outcome));                    \
    report(status, &outcome);                                                                    \
    FINISH(code);                                                                                \
  } while (0)

#define ENVELOPE Int count, Object type, Int peer, Int tag, Object comm
#define BEGIN(way, buffer, count, type, peer, tag) begin(way, &buffer, VALUE(count), VALUE(type), VALUE(peer), VALUE(tag), VALUE(comm))

#define TRANSFER(c, fortran, way, qualifier, plainly, ending, ...)                      \
  ROUTINE(c, fortran, qualifier void *start, ENVELOPE __VA_OPT__(, __VA_ARGS__)) {      \
    if (!holds_reals(VALUE(type))) {                                                    \
      REFUSE_IF_ACTIVE(c, start, VALUE(count), VALUE(type));                            \
      plainly;                                                                          \
    }                                                                                   \
    struct buffer buffer = (ENTER, buffer_at(start, VALUE(type)));                      \
    long pending = BEGIN(way, buffer, count, type, peer, tag);                          \
    ending;                                                                             \
    SUCCEED;                                                                            \
  }
#define GIVEN start, count, type, peer, tag, comm

#define NON_BLOCKING(c, fortran, way, qualifier)                                                  \
  TRANSFER(I##fortran, i##fortran, way, qualifier, ORIGINAL(I##fortran, i##fortran, GIVEN, request), \
           *request = OPAQUE(new_stand_in, put_aside(way, pending, &buffer)), Request *request)   \
  ROUTINE(c##_init, fortran##_init, qualifier void *start, ENVELOPE, Request *request) {          \
    int code = LIBRARY(c##_init, fortran##_init, GIVEN, request);                                 \
    struct plan plan = {way, 0, VALUE(count), VALUE(type), VALUE(peer), VALUE(tag), VALUE(comm)}; \
    if (!code) ENTER, __adcc_own_persistent_buffers[OPAQUE(adopt, *request, WORDS_IN(&plan))] = (void *)start; \
    FINISH(code);                                                                                 \
  }

#define SENDS(c, fortran, way)                                                                      \
  TRANSFER(c, fortran, way, const, ORIGINAL(c, fortran, GIVEN), end(way, pending, &buffer, IGNORED)) \
  NON_BLOCKING(c, fortran, way, const)

SENDS(Send, send, SEND)
SENDS(Rsend, rsend, SEND)
SENDS(Ssend, ssend, SEND_SYNCHRONOUSLY)
SENDS(Bsend, bsend, SEND_BUFFERED)
TRANSFER(Recv, recv, RECEIVE, , RECEIVE_PLAINLY(Recv, recv, VALUE(type), GIVEN), end(RECEIVE, pending, &buffer, status), Status *status)
NON_BLOCKING(Recv, recv, RECEIVE, )

HELPER void swap(const void *sent, Int count, Object type, Int to, Int tag, void *received, Int room, Object room_type,
                 Int from, Int from_tag, Object comm, Status *status) {
  struct buffer out = (ENTER, buffer_at(sent, VALUE(type))), in = buffer_at(received, VALUE(room_type));
  long receiving = BEGIN(RECEIVE, in, room, room_type, from, from_tag), sending = BEGIN(SEND, out, count, type, to, tag);
  end(RECEIVE, receiving, &in, status), end(SEND, sending, &out, IGNORED);
}

ROUTINE(Sendrecv, sendrecv, const void *sent, Int count, Object type, Int to, Int tag, void *received, Int room,
        Object room_type, Int from, Int from_tag, Object comm, Status *status) {
  if (holds_reals(VALUE(type)) != holds_reals(VALUE(room_type)))
    __adcc_stop_if_active(NULL, "`MPI_Sendrecv` has no derivative where only one of its datatypes is real");
  if (!holds_reals(VALUE(type))) {
    REFUSE_IF_ACTIVE(Sendrecv, sent, VALUE(count), VALUE(type));
    REFUSE_IF_ACTIVE(Sendrecv, received, VALUE(room), VALUE(room_type));
    RECEIVE_PLAINLY(Sendrecv, sendrecv, VALUE(room_type), sent, count, type, to, tag, received, room, room_type, from, from_tag, comm);
  }
  swap(sent, count, type, to, tag, received, room, room_type, from, from_tag, comm, status);
  SUCCEED;
}

ROUTINE(Sendrecv_replace, sendrecv_replace, void *start, Int count, Object type, Int to, Int tag, Int from, Int from_tag,
        Object comm, Status *status) {
  if (!holds_reals(VALUE(type))) {
    REFUSE_IF_ACTIVE(Sendrecv_replace, start, VALUE(count), VALUE(type));
    RECEIVE_PLAINLY(Sendrecv_replace, sendrecv_replace, VALUE(type), start, count, type, to, tag, from, from_tag, comm);
  }
  swap(start, count, type, to, tag, start, count, type, from, from_tag, comm, status);
  SUCCEED;
}

/* As an argument that may hold pointers, the plan tells the analyses that this address may lead into any array. */
static long address_in(const struct plan *plan) { return plan->start; }

HELPER void start_persistent(Request request) {
  struct plan plan;
  int slot = OPAQUE(read_plan, request, WORDS_OUT(&plan));
  void *start = slot ? __adcc_own_persistent_buffers[slot] : __adcc_library_marked((void *)OPAQUE(address_in, AD_CONST(&plan, 1)));
  long pending = 0;
  if (holds_reals(plan.type)) {
    struct buffer buffer = buffer_at(start, plan.type);
    pending = put_aside(plan.way, begin(plan.way, &buffer, plan.count, plan.type, plan.peer, plan.tag, plan.comm), &buffer);
  } else REFUSE_IF_ACTIVE(Start, start, plan.count, plan.type);
  OPAQUE(set_going, request, pending);
}

ROUTINE(Start, start, Request *request) {
  ENTER, start_persistent(*request);
  SUCCEED;
}

ROUTINE(Startall, startall, Int count, Request *requests) {
  ENTER;
  for (int i = 0; i < VALUE(count); i++) start_persistent(requests[i]);
  SUCCEED;
}

HELPER bool probe(Int source, Int tag, Object comm, bool waits, Name *message, Status *status) {
  Status outcome;
  ENTER, *message = OPAQUE(match, OPAQUE(open_channel, VALUE(comm)), VALUE(source), VALUE(tag), waits, BYTES_OUT(&outcome));
  return report(status, &outcome), *message != NAMED(MESSAGE_NULL, 0);
}

ROUTINE(Mprobe, mprobe, Int source, Int tag, Object comm, Name *message, Status *status) {
  probe(source, tag, comm, true, message, status);
  SUCCEED;
}

ROUTINE(Improbe, improbe, Int source, Int tag, Object comm, int *flag, Name *message, Status *status) {
  *flag = probe(source, tag, comm, false, message, status);
  SUCCEED;
}

#define MATCHED(c, fortran, plainly, ending, last)                                                              \
  ROUTINE(c, fortran, void *start, Int count, Object type, Name *message, last) {                               \
    if (ENTER, !holds_reals(VALUE(type))) {                                                                     \
      REFUSE_IF_ACTIVE(c, start, VALUE(count), VALUE(type));                                                    \
      OPAQUE(drop_probed, *message);                                                                            \
      plainly;                                                                                                  \
    }                                                                                                           \
    struct buffer buffer = (refuse_bottom(start, VALUE(count)), buffer_at(start, VALUE(type)));                 \
    long pending = OPAQUE(receive_probed, *message, VALUE(type), VALUE(count) * buffer.item.reals);             \
    *message = NAMED(MESSAGE_NULL, 0), ending;                                                                  \
    SUCCEED;                                                                                                    \
  }

MATCHED(Mrecv, mrecv, RECEIVE_PLAINLY(Mrecv, mrecv, VALUE(type), start, count, type, message), end(RECEIVE, pending, &buffer, status),
        Status *status)
MATCHED(Imrecv, imrecv, ORIGINAL(Imrecv, imrecv, start, count, type, message, request),
        *request = OPAQUE(new_stand_in, put_aside(RECEIVE, pending, &buffer)), Request *request)
