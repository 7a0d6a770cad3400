/* The rules of MPI's point-to-point routines.
 *
 * A transfer is started and later finished. In reverse, its finish starts the adjoint's transfer the other way, and its
 * start finishes that, so the reverse sweep mirrors the forward one. Forwards, tangents travel in the same message. */
#include "mpi_replay.h"
#include "mpi_types.h"
#include "mpi_wire.h"

static void start_varying(int ticket, int way, Name comm, int peer, int tag, const double *reals, int count);
static void finish_varying(int ticket, int way, Name comm, double *reals, int room, int *receipt);

HELPER int opposite(int way) { return way == RECEIVE ? SEND : RECEIVE; }

#define START int ticket, int way, Name comm, int peer, int tag, const double *reals, double *shadow, int count
#define FINISH int ticket, int way, Name comm, double *reals, double *shadow, int room, int *receipt

static void start_forward(START) {
  double *pairs = zeroed(way == RECEIVE ? 0 : 2L * count, sizeof *pairs);
  for (long i = 0; way != RECEIVE && i < count; i++) pairs[2 * i] = reals[i], pairs[2 * i + 1] = shadow[i];
  start_varying(ticket, way, comm, peer, tag, pairs, 2 * count);
  free(pairs);
}

static void finish_forward(FINISH) {
  double *pairs = zeroed(way == RECEIVE ? 2L * room : 0, sizeof *pairs);
  finish_varying(ticket, way, comm, pairs, 2 * room, receipt);
  for (long i = 0; way == RECEIVE && i < room; i++) reals[i] = pairs[2 * i], shadow[i] = pairs[2 * i + 1];
  receipt[COUNT] /= 2;
  free(pairs);
}

static void finish_reverse(FINISH) {
  int peer = receipt[COUNT] ? receipt[PEER] : PROC_NULL;
  start_varying(-ticket, opposite(way), comm, peer, OPAQUE(adjoint_tag, receipt[TICKET]), shadow, receipt[COUNT]);
}

static void start_reverse(START) {
  double *adjoints = zeroed(way == RECEIVE ? 0 : count, sizeof *adjoints);
  int receipt[RECEIPT_SIZE];
  finish_varying(-ticket, opposite(way), comm, adjoints, count, receipt);
  for (long i = 0; way != RECEIVE && i < count; i++) shadow[i] += adjoints[i];
  free(adjoints);
}

static void start_varying(int ticket, int way, Name comm, int peer, int tag, const double *reals, int count) {
  ad_apply(start, start_forward, start_reverse, ticket, way, comm, peer, tag,
           REMOTE(__AD_READS, reals, way == RECEIVE ? 0 : count), count);
}

static void finish_varying(int ticket, int way, Name comm, double *reals, int room, int *receipt) {
  ad_apply(finish, finish_forward, finish_reverse, ticket, way, comm,
           REMOTE(__AD_WRITES, reals, way == RECEIVE ? room : 0), room, AD_OUT(receipt, RECEIPT_SIZE));
}

/* A transfer as the program sees it. Only a receive keeps its buffer. */
struct operation {
  struct operation *next;
  Request request;
  int ticket, way, count;
  Name comm;
  struct buffer buffer;
};

HELPER struct operation begin(int way, const void *start, Int count, Object type, Int peer, Int tag, Object comm) {
  struct buffer buffer = buffer_at(start, VALUE(type));
  int ticket = OPAQUE(new_ticket, VALUE(tag)), reals = VALUE(peer) == PROC_NULL ? 0 : VALUE(count) * buffer.item.reals;
  double *packed = zeroed(way == RECEIVE ? 0 : reals, sizeof *packed);
  if (way != RECEIVE) pack(&buffer, 0, reals, packed), free(buffer.places), buffer = (struct buffer){0};
  start_varying(ticket, way, VALUE(comm), VALUE(peer), VALUE(tag), packed, reals);
  free(packed);
  return (struct operation){.ticket = ticket, .way = way, .count = reals, .comm = VALUE(comm), .buffer = buffer};
}

HELPER void report(Status *status, const Status *outcome) {
  if (status != IGNORED) *status = *outcome;
}

HELPER void end(const struct operation *operation, Status *status) {
  int receipt[RECEIPT_SIZE];
  double *packed = zeroed(operation->way == RECEIVE ? operation->count : 0, sizeof *packed);
  finish_varying(operation->ticket, operation->way, operation->comm, packed, operation->count, receipt);
  if (operation->way == RECEIVE) unpack(&operation->buffer, 0, receipt[COUNT], packed), free(operation->buffer.places);
  free(packed);
  if (status != IGNORED)
    OPAQUE(describe, BYTES_OUT(status), operation->buffer.item.holds, receipt[PEER], receipt[TAG], receipt[COUNT]);
}

/* By its name, the engine knows that this starts each request empty. */
static _Thread_local struct operation *__adcc_own_operations;

HELPER Request remember(struct operation operation) {
  struct operation *entry = zeroed(1, sizeof *entry);
  *entry = operation;
  entry->request = OPAQUE(new_stand_in, 0), entry->next = __adcc_own_operations;
  __adcc_own_operations = entry;
  return entry->request;
}

HELPER struct operation **link_to(Request request) {
  struct operation **link = &__adcc_own_operations;
  while (*link && (*link)->request != request) link = &(*link)->next;
  return link;
}

static void wait_for(Request *request, Status *status) {
  struct operation **link = link_to(*request), *operation = *link;
  Status outcome;
  *request = OPAQUE(retire, *request, BYTES_OUT(&outcome));
  if (!operation) return report(status, &outcome);
  *link = operation->next;
  end(operation, status);
  free(operation);
}

static bool would_not_wait(Request request) {
  struct operation *operation = *link_to(request);
  return operation ? OPAQUE(is_complete, operation->ticket, false) : OPAQUE(is_ready, request);
}

HELPER Status *nth(Status *statuses, int index) { return statuses == IGNORED ? IGNORED : statuses + index; }

/* Only reals can tell an adjoint that came early from a message that they were meant to match. */
#define REFUSE_TWO_WILDCARDS(routine, source, tag)              \
  if (VALUE(source) == ANY_SOURCE && VALUE(tag) == ANY_TAG)     \
  __adcc_stop_if_active(NULL, "within a derivative, `MPI_" #routine "` can take both MPI_ANY_SOURCE and MPI_ANY_TAG only for reals")

#define ENVELOPE Int count, Object type, Int peer, Int tag, Object comm

#define TRANSFER(c, fortran, way, qualifier, ending, ...)                                       \
  ROUTINE(c, fortran, qualifier void *start, ENVELOPE __VA_OPT__(, __VA_ARGS__ last)) {         \
    if (!holds_reals(VALUE(type))) {                                                            \
      REFUSE_IF_ACTIVE(c, start, VALUE(type));                                                         \
      if (way == RECEIVE) REFUSE_TWO_WILDCARDS(c, peer, tag);                                   \
      ORIGINAL(c, fortran, start, count, type, peer, tag, comm __VA_OPT__(, last));             \
    }                                                                                           \
    struct operation operation = begin(way, start, count, type, peer, tag, comm);               \
    ending;                                                                                     \
    SUCCEED;                                                                                    \
  }

TRANSFER(Send, send, SEND, const, end(&operation, IGNORED))
TRANSFER(Ssend, ssend, SEND_SYNCHRONOUSLY, const, end(&operation, IGNORED))
TRANSFER(Recv, recv, RECEIVE, , end(&operation, last), Status *)
TRANSFER(Isend, isend, SEND, const, *last = remember(operation), Request *)
TRANSFER(Issend, issend, SEND_SYNCHRONOUSLY, const, *last = remember(operation), Request *)
TRANSFER(Irecv, irecv, RECEIVE, , *last = remember(operation), Request *)

HELPER void swap(const void *sent, Int count, Object type, Int to, Int tag, void *received, Int room, Object room_type,
                 Int from, Int from_tag, Object comm, Status *status) {
  struct operation sending = begin(SEND, sent, count, type, to, tag, comm);
  struct operation receiving = begin(RECEIVE, received, room, room_type, from, from_tag, comm);
  end(&receiving, status), end(&sending, IGNORED);
}

ROUTINE(Sendrecv, sendrecv, const void *sent, Int count, Object type, Int to, Int tag, void *received, Int room,
        Object room_type, Int from, Int from_tag, Object comm, Status *status) {
  if (holds_reals(VALUE(type)) != holds_reals(VALUE(room_type)))
    __adcc_stop_if_active(NULL, "`MPI_Sendrecv` has no derivative where only one of its datatypes is real");
  if (!holds_reals(VALUE(type))) {
    REFUSE_IF_ACTIVE(Sendrecv, sent, VALUE(type));
    REFUSE_IF_ACTIVE(Sendrecv, received, VALUE(room_type));
    REFUSE_TWO_WILDCARDS(Sendrecv, from, from_tag);
    ORIGINAL(Sendrecv, sendrecv, sent, count, type, to, tag, received, room, room_type, from, from_tag, comm, status);
  }
  swap(sent, count, type, to, tag, received, room, room_type, from, from_tag, comm, status);
  SUCCEED;
}

ROUTINE(Sendrecv_replace, sendrecv_replace, void *start, Int count, Object type, Int to, Int tag, Int from, Int from_tag,
        Object comm, Status *status) {
  if (!holds_reals(VALUE(type))) {
    REFUSE_IF_ACTIVE(Sendrecv_replace, start, VALUE(type));
    REFUSE_TWO_WILDCARDS(Sendrecv_replace, from, from_tag);
    ORIGINAL(Sendrecv_replace, sendrecv_replace, start, count, type, to, tag, from, from_tag, comm, status);
  }
  swap(start, count, type, to, tag, start, count, type, from, from_tag, comm, status);
  SUCCEED;
}

ROUTINE(Wait, wait, Request *request, Status *status) {
  wait_for(request, status);
  SUCCEED;
}

ROUTINE(Waitall, waitall, Int count, Request *requests, Status *statuses) {
  for (int i = 0; i < VALUE(count); i++) wait_for(requests + i, nth(statuses, i));
  SUCCEED;
}

/* Returns the index as the language counts. */
static int wait_for_any(int count, Request *requests, Status *status) {
  for (bool has_any = true; has_any;) {
    has_any = false;
    for (int i = 0; i < count; i++)
      if (requests[i] != NO_REQUEST && (has_any = true) && would_not_wait(requests[i]))
        return wait_for(requests + i, status), i + FORTRAN;
  }
  return UNDEFINED;
}

ROUTINE(Waitany, waitany, Int count, Request *requests, int *index, Status *status) {
  *index = wait_for_any(VALUE(count), requests, status);
  SUCCEED;
}

ROUTINE(Waitsome, waitsome, Int count, Request *requests, int *completed, int *indices, Status *statuses) {
  int index = wait_for_any(VALUE(count), requests, statuses);
  *completed = index == UNDEFINED ? UNDEFINED : (*indices = index, 1);
  SUCCEED;
}

ROUTINE(Test, test, Request *request, int *flag, Status *status) {
  if ((*flag = would_not_wait(*request))) wait_for(request, status);
  SUCCEED;
}

ROUTINE(Testall, testall, Int count, Request *requests, int *flag, Status *statuses) {
  bool are_ready = true;
  for (int i = 0; i < VALUE(count); i++) are_ready &= would_not_wait(requests[i]);
  for (int i = 0; are_ready && i < VALUE(count); i++) wait_for(requests + i, nth(statuses, i));
  *flag = are_ready;
  SUCCEED;
}

#include "mpi_collectives.h"
