/* The MPI requests that adcc knows: those of transfers within a derivative, and every persistent one. */
#pragma once
#include "state.h"

enum way { RECEIVE, SEND, SEND_SYNCHRONOUSLY, SEND_BUFFERED, COLLECT };

/* The arguments of a persistent request. */
struct plan { long way, start, count, type, peer, tag, comm; };

struct entry {
  struct entry *next;
  Handle request;
  struct pending *pending; /* from its start within a derivative to its completion */
  bool is_persistent;
  struct plan plan;
  struct session *maker; /* if a request that has not ended made it, with its buffer in `slot` */
  int slot;
};

static struct entry **link_to(Handle request) {
  struct entry **link = &shared.entries[(request ^ request >> 8 ^ request >> 16) & (BUCKETS - 1)];
  while (*link && (*link)->request != request) link = &(*link)->next;
  return link;
}

static struct entry *new_entry(Handle request) {
  struct entry **link = link_to(request);
  return *link = zeroed(1, sizeof **link), (*link)->request = request, *link;
}

static enum combiner combiner_of(Handle type) {
  int unused, combiner;
  return MPI_Type_get_envelope(type, &unused, &unused, &unused, &combiner), combiner;
}

static bool is_derived(Handle type) {
  enum combiner combiner = combiner_of(type);
  return combiner != PREDEFINED && (combiner < F90_REAL || combiner > F90_INTEGER);
}

/* The program may free the datatype while the request lasts. */
static struct entry *note_persistent(Handle request, struct plan plan) {
  if (*link_to(request)) return *link_to(request);
  struct entry *entry = new_entry(request);
  Handle type = plan.type;
  if (is_derived(type)) MPI_Type_dup(plan.type, &type);
  return entry->is_persistent = true, entry->plan = plan, entry->plan.type = type, entry;
}

static void forget(Handle request) {
  struct entry **link = link_to(request), *entry = *link;
  if (!entry) return;
  if (entry->is_persistent && is_derived(entry->plan.type)) MPI_Type_free(&(Handle){entry->plan.type});
  *link = entry->next, free(entry);
}
