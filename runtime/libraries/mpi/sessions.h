/* What a request holds of MPI until it ends. */
#pragma once
#include "channels.h"
#include "entries.h"

struct held {
  struct held *next;
  struct channel *channel;
  Handle freed; /* or else what the program has freed, while a transfer or a replayed loop may yet use it */
  bool is_type;
};

struct session {
  struct keepsake keepsake;
  struct held *held;
  int under_way, spare_slot;
  bool has_replay, has_persistent;
  /* What has happened since a checkpointed loop began. With several communicators, `comm` is the world. */
  struct traffic { bool is_any, may_race; Handle comm; } traffic;
};

static const char UNFINISHED[] = "an MPI transfer that a derivative started must be completed within that derivative";

/* A slot stays with its request, since a reverse sweep may write to it again. */
static int take_slot(struct session *session) {
  int *spare = session->spare_slot ? &session->spare_slot : &shared.spare_slot, slot = *spare;
  if (!slot && shared.slots_made == SLOTS - 1) refuse("more than 65535 transfers of reals are under way");
  return slot ? (*spare = shared.after_slot[slot], slot) : ++shared.slots_made;
}

static void give_slot(int *spare, int slot) { shared.after_slot[slot] = *spare, *spare = slot; }

__attribute__((weak)) void __adcc_mpi_end_session_1(struct keepsake *keepsake) {
  struct session *session = (struct session *)keepsake;
  if (session->under_way) refuse(UNFINISHED);
  for (struct held *held; (held = session->held); session->held = held->next, free(held))
    if (held->channel) held->channel->holders--;
    else (held->is_type ? MPI_Type_free : MPI_Comm_free)(&held->freed);
  LOCKED;
  for (int bucket = 0; session->has_persistent && bucket < BUCKETS; bucket++)
    for (struct entry *entry = shared.entries[bucket]; entry; entry = entry->next)
      if (entry->maker == session) entry->maker = NULL, give_slot(&shared.spare_slot, entry->slot);
  while (session->spare_slot) give_slot(&shared.spare_slot, take_slot(session));
  /* A pullback may be released after MPI_Finalize. */
  if (shared.channels) sweep_outbox(), close_unused_channels();
  free(session);
}

static struct session *session_in(struct context *context) {
  context = request_of(context);
  for (struct keepsake *kept = context->keepsakes; kept; kept = kept->next)
    if (kept->drop == __adcc_mpi_end_session_1) return (struct session *)kept;
  struct session *session = zeroed(1, sizeof *session);
  session->keepsake = (struct keepsake){context->keepsakes, __adcc_mpi_end_session_1};
  return context->keepsakes = &session->keepsake, session;
}

/* That of the thread's latest call. */
static _Thread_local struct session *session;

static bool enter(long keepsakes, long error) {
  LOCKED;
  place = (const char *)error;
  return session = session_in((struct context *)(keepsakes - offsetof(struct context, keepsakes)));
}

/* Starts every model that calls on the files behind this one. */
#define ENTER OPAQUE(enter, __adcc_library_keepsakes(), (long)__adcc_library_place())

static void hold(struct held held) {
  held.next = session->held;
  *(session->held = unset_block(sizeof held)) = held;
}

static void note_traffic(Handle comm) {
  struct traffic *traffic = &session->traffic;
  traffic->comm = traffic->is_any && traffic->comm != comm ? WORLD : comm, traffic->is_any = true;
}

static long use_channel(struct channel *channel) {
  note_traffic(channel->program);
  struct held *held = session->held;
  while (held && held->channel != channel) held = held->next;
  if (!held) channel->holders++, hold((struct held){.channel = channel});
  return (long)channel;
}

static long open_channel(Name comm) {
  struct channel *channel = channel_of(TO_C(Comm, comm));
  LOCKED;
  return use_channel(channel);
}

static Name free_object(Name name, bool is_type) {
  Handle handle = is_type ? TO_C(Type, name) : TO_C(Comm, name);
  if (session->has_replay || (is_type && session->under_way)) {
    LOCKED;
    hold((struct held){.freed = handle, .is_type = is_type});
  } else (is_type ? MPI_Type_free : MPI_Comm_free)(&handle);
  return is_type ? FROM_C(Type, TYPE_NULL) : FROM_C(Comm, COMM_NULL);
}

ROUTINE(Comm_free, comm_free, Name *comm) {
  ENTER, *comm = OPAQUE(free_object, *comm, false);
  SUCCEED;
}

ROUTINE(Type_free, type_free, Name *type) {
  ENTER, *type = OPAQUE(free_object, *type, true);
  SUCCEED;
}
