/* The requests that the program holds for transfers of reals. No derivative passes through this file.
 *
 * A persistent request stays idle in the library while its transfers go on here. Any other is a stand-in, and it is an
 * error if anything but a model completes it. All the rest are the library's own. */
#pragma once
#include "transfers.h"

static _Thread_local bool is_retiring;

static int query_stand_in(void *unused, Status *status) {
  if (!is_retiring) refuse(UNFINISHED);
  return 0;
}
static int release_stand_in(void *unused) { return 0; }
static int cancel_stand_in(void *unused, int is_complete) { return query_stand_in(unused, NULL); }

static Request new_stand_in(long pending) {
  Handle request;
  MPI_Grequest_start(query_stand_in, release_stand_in, cancel_stand_in, NULL, &request);
  is_retiring = true, MPI_Grequest_complete(request), is_retiring = false;
  LOCKED;
  new_entry(request)->pending = (struct pending *)pending;
  return FROM_C(Request, request);
}

static int new_slot(long pending) {
  LOCKED;
  return ((struct pending *)pending)->slot = take_slot(session);
}

static long new_collective(long channel) {
  LOCKED;
  struct pending *p = new_pending(channel, COLLECT);
  return APPEND(p->channel->collectives, p), (long)p;
}

/* The slot of the oldest collective that has not landed, which then counts as landed. 0 if `last` has. */
static int next_to_land(long address, long last) {
  struct channel *channel = (struct channel *)address;
  LOCKED;
  struct pending *p = channel->collectives.first;
  if (!p || (last && ((struct pending *)last)->has_landed)) return 0;
  if (p->unit != &this_unit) refuse("a collective must be completed in the language that started it");
  return UNLINK(channel->collectives, &channel->collectives.first), p->has_landed = true, p->slot;
}

static long count_arrivals(long pending) {
  LOCKED;
  return await_message((struct pending *)pending);
}

static struct pending *pending_of(Handle request) { return *link_to(request) ? (*link_to(request))->pending : NULL; }

/* What has yet to be put in the program's buffer, if `slot` is not 0. */
struct arrival { long pending, channel, slot, is_collective; };

static void look_up(Request request, long *result) {
  LOCKED;
  struct pending *p = pending_of(TO_C(Request, request));
  if (p && p->slot && p->unit != &this_unit) refuse("a receive of reals must be completed in the language that started it");
  *(struct arrival *)result = (struct arrival){(long)p, p ? (long)p->channel : 0, p && !p->has_landed ? p->slot : 0, p && p->way == COLLECT};
}

static bool conclude(long pending, char *status) {
  struct pending *p = (struct pending *)pending;
  LOCKED;
  return await(p), *(Status *)status = p->status, discard(p), true;
}

static Handle drop_entry(Handle request) {
  {
    LOCKED;
    struct entry *entry = *link_to(request);
    entry->pending = NULL;
    if (entry->is_persistent) return request;
    forget(request);
  }
  return is_retiring = true, MPI_Wait(&request, &(Status){0}), is_retiring = false, request;
}

static bool check_receipt(const char *status) {
  LOCKED;
  return refuse_lost_derivatives((const Status *)status), true;
}

/* Completes a request whose reals have landed. */
static Request retire(Request name, char *status) {
  Handle request = TO_C(Request, name);
  struct pending *p = ({ LOCKED; pending_of(request); });
  if (p) conclude((long)p, status), request = drop_entry(request);
  else if (MPI_Wait(&request, (Status *)status), name != FROM_C(Request, REQUEST_NULL)) check_receipt(status);
  return FROM_C(Request, request);
}

/* Whether completing it would not wait. A collective may have several flights, one for each order of derivative. */
static bool has_ended(struct pending *p) {
  if (p->way != COLLECT) return is_done(&p->request, &p->status);
  long started = 0, ahead = 0, flights = 0, done = 0;
  for (struct pending *other = p->channel->collectives.first; other; other = other->next) started++, ahead = other == p ? started : ahead;
  for (struct pending *flight = p->channel->flights.first; flight; flight = flight->next)
    done += done == flights++ && is_done(&flight->request, &flight->status);
  return done * started >= ahead * flights;
}

static bool is_ready(Request name, char *status) {
  LOCKED;
  int flag;
  struct pending *p = pending_of(TO_C(Request, name));
  session->traffic.may_race = true;
  if (!p) return MPI_Request_get_status(TO_C(Request, name), &flag, (Status *)status), flag;
  return flag = has_ended(p), *(Status *)status = p->status, flag;
}

/* Lists up to `most` requests that have ended, as MPI_Testsome would. Those for reals are left to be completed. */
static int choose(Request *requests, int count, bool waits, int most, int *indices, char *statuses) {
  LOCKED;
  session->traffic.may_race = true;
  for (unsigned tries = 0;; pause_once(&tries)) {
    int chosen = 0, is_any_busy = false;
    for (int i = 0; i < count && chosen < most; i++) {
      Handle request = TO_C(Request, requests[i]);
      Status *status = (Status *)statuses + chosen;
      struct pending *p = pending_of(request);
      int is_over, index = 0;
      if (p) is_over = has_ended(p);
      else MPI_Testany(1, &request, &index, &is_over, status), requests[i] = FROM_C(Request, request);
      is_any_busy |= !is_over;
      if (!is_over || index == UNDEFINED) continue;
      if (!p) refuse_lost_derivatives(status);
      indices[chosen++] = i;
    }
    if (chosen || !is_any_busy || !waits) return chosen || is_any_busy ? chosen : UNDEFINED;
  }
}

static bool cancel(Request name) {
  LOCKED;
  Handle request = TO_C(Request, name);
  struct pending *p = pending_of(request);
  if (p && p->way != RECEIVE) refuse("a send of reals cannot be cancelled within a derivative");
  session->traffic.may_race = true;
  return (p && p->request == REQUEST_NULL) || MPI_Cancel(p ? &p->request : &request);
}

static Request abandon(Name name) {
  Handle request = TO_C(Request, name);
  struct pending *p;
  {
    LOCKED;
    struct entry *entry = *link_to(request);
    if (entry && entry->maker) give_slot(&entry->maker->spare_slot, entry->slot), entry->maker = NULL;
    if ((p = pending_of(request)) && p->slot) refuse("a receive of reals must be completed within a derivative, and not only freed");
    if (p) p->data->request = p->request, p->data->comm = p->channel->program, let_go(p->data), p->data = NULL, discard(p);
    forget(request);
  }
  return is_retiring = true, MPI_Request_free(&request), is_retiring = false, FROM_C(Request, request);
}

/* Returns the slot for the buffer. */
static int adopt(Request request, const long *words) {
  struct plan plan = *(const struct plan *)words;
  plan.type = TO_C(Type, plan.type), plan.comm = TO_C(Comm, plan.comm);
  LOCKED;
  struct entry *entry = note_persistent(TO_C(Request, request), plan);
  return entry->maker = session, session->has_persistent = true, entry->slot = take_slot(session);
}

/* Returns the slot of the buffer, or 0 if the request was made outside this derivative. */
static int read_plan(Request request, long *result) {
  LOCKED;
  struct entry *entry = *link_to(TO_C(Request, request));
  if (!entry || !entry->is_persistent)
    refuse("within a derivative, a persistent request must be a send or a receive, made by a program that adcc linked");
  struct plan *plan = (struct plan *)result;
  *plan = entry->plan, plan->type = FROM_C(Type, plan->type), plan->comm = FROM_C(Comm, plan->comm);
  return entry->maker == session ? entry->slot : 0;
}

static bool set_going(Request name, long pending) {
  Handle request = TO_C(Request, name);
  LOCKED;
  return pending ? ((*link_to(request))->pending = (struct pending *)pending) != NULL : MPI_Start(&request);
}
