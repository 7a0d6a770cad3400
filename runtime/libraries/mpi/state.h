/* What all the derivatives of a process share about MPI, and what each request has of its own.
 *
 * Opaque functions take the lock, and the rest expect it. Nothing holds it while it waits for another rank's program, and
 * MPI's callbacks never take it. Addresses pass through the models as integers. */
#pragma once
#include "../../runtime.h"
#include "abi.h"

/* The models keep the buffer of each transfer that is under way in a slot of a table. */
enum { SLOTS = 1 << 16, BUCKETS = 256 };

struct state {
  int lock;
  bool has_channel_key, has_layout_key;
  int channel_key, layout_key;
  struct channel *channels;
  struct letter *outbox;
  long outbox_length, outbox_limit, tickets;
  struct entry *entries[BUCKETS];
  int slots_made, spare_slot, after_slot[SLOTS]; /* lists of slots, which end at 0 */
};
__attribute__((weak)) struct state __adcc_mpi_state_1;
#define shared __adcc_mpi_state_1

static inline void release_lock(const bool *unused) { unlock(&shared.lock); }
#define LOCKED __attribute__((cleanup(release_lock), unused)) const bool is_locked = (lock(&shared.lock), true)

/* Lets other threads in. */
static void pause_once(unsigned *tries) { unlock(&shared.lock), wait_a_little(tries), lock(&shared.lock); }

/* An error at the user's latest call, as `__adcc_library_place` gives it. */
static _Thread_local const char *place;

/* It cannot be caught, since the other ranks would wait for this one. */
_Noreturn static void refuse(const char *reason) {
  if (!place) fail(reason);
  const char *gap = strchr(place, GAP);
  ABORT("%.*s%s%s", (int)(gap - place), place, reason, gap + 1);
}

/* Puts an item at the end of a list, or takes one out. */
#define APPEND(list, item) (*((list).end ?: &(list).first) = (item), (list).end = &(item)->next, (item)->next = NULL)
#define UNLINK(list, link) ((list).end = (*(link))->next ? (list).end : (link), *(link) = (*(link))->next)
#define LIST(tag) struct { struct tag *first, **end; }
