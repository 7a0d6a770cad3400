/* Messages of doubles. No derivative passes through this file.
 *
 * Each transfer has a ticket, which its message carries in front. The adjoint comes back under a tag made from that
 * ticket, so it finds its way whatever the order of the waits, and whatever wildcards the receiver used. */
#pragma once
#include "mpi_abi.h"

enum way { RECEIVE, SEND, SEND_SYNCHRONOUSLY };

/* What became of a transfer. `ticket` is the sender's. */
enum { PEER, TAG, COUNT, TICKET, RECEIPT_SIZE };

struct message { int check, ticket; double reals[]; };
enum { CHECK = 0x7ff4adcc };

struct transfer {
  struct transfer *next;
  int ticket, way, peer, tag, count;
  Handle comm, request;
  Status status;
  struct message *message;
};

/* The unfinished ones, and adjoints that a receive with two wildcards caught before they were expected. */
static _Thread_local struct transfer *transfers, *early_adjoints;
static _Thread_local int longest_sent;

/* What has happened since a checkpointed loop began. With several communicators, `comm` is the world. */
static _Thread_local struct traffic { bool is_any, may_race; Handle comm; } traffic;

static Handle use(Name name) {
  Handle comm = TO_C(Comm, name);
  traffic.comm = traffic.is_any && traffic.comm != comm ? WORLD : comm, traffic.is_any = true;
  return comm;
}

/* Adjoints have the upper half of the tags. */
static int first_adjoint_tag(void) {
  int *greatest, is_set;
  MPI_Comm_get_attr(WORLD, TAG_UB, &greatest, &is_set);
  return *greatest / 2 + 1;
}

static int adjoint_tag(int ticket) { return first_adjoint_tag() + abs(ticket) % (first_adjoint_tag() - 1); }

/* Positive. The adjoint of a transfer has its negative. */
static int new_ticket(int tag) {
  static _Atomic unsigned count;
  if (tag >= first_adjoint_tag())
    fail("within a derivative, the tags of reals must lie in the lower half of MPI_TAG_UB");
  return count++ % 0x7fffffff + 1;
}

static void post_receive(struct transfer *t) {
  int room = t->peer == ANY_SOURCE && t->tag == ANY_TAG && longest_sent > t->count ? longest_sent : t->count;
  t->message = zeroed(room + 1L, sizeof(double));
  MPI_Irecv(t->message, room + 1, DOUBLE, t->peer, t->tag, t->comm, &t->request);
}

static bool take_early_adjoint(struct transfer *t) {
  for (struct transfer **link = &early_adjoints, *early; (early = *link); link = &early->next)
    if (early->comm == t->comm && early->status.source == t->peer && early->status.tag == t->tag) {
      t->message = early->message, t->status = early->status, *link = early->next;
      return free(early), true;
    }
  return false;
}

/* An empty message stays empty, since its receiver may name any type. */
static void start(int ticket, int way, Name comm, int peer, int tag, const double *reals, int count) {
  struct transfer *t = zeroed(1, sizeof *t);
  *t = (struct transfer){transfers, ticket, way, peer, tag, count, use(comm), .request = REQUEST_NULL};
  transfers = t, traffic.may_race |= peer == ANY_SOURCE;
  if (way == RECEIVE) return take_early_adjoint(t) ? (void)0 : post_receive(t);
  t->message = zeroed(count + 1L, sizeof(double));
  *t->message = (struct message){CHECK, ticket};
  memcpy(t->message->reals, reals, count * sizeof *reals);
  if (count > longest_sent) longest_sent = count;
  (way == SEND ? MPI_Isend : MPI_Issend)(t->message, count + (count > 0), DOUBLE, peer, tag, t->comm, &t->request);
}

static struct transfer **find(int ticket) {
  struct transfer **link = &transfers;
  while ((*link)->ticket != ticket) link = &(*link)->next;
  return link;
}

static bool is_complete(int ticket, bool waits) {
  traffic.may_race |= !waits;
  for (struct transfer *t = *find(ticket); t->request != REQUEST_NULL;) {
    int is_ready = waits;
    if (!waits) MPI_Request_get_status(t->request, &is_ready, &t->status);
    if (!is_ready) return false;
    MPI_Wait(&t->request, &t->status);
    if (t->way != RECEIVE || t->tag != ANY_TAG || t->status.tag < first_adjoint_tag()) break;
    struct transfer *early = zeroed(1, sizeof *early);
    *early = *t, early->next = early_adjoints, early_adjoints = early;
    post_receive(t);
  }
  return true;
}

/* What `reals` has room for beyond the message becomes 0. */
static void finish(int ticket, int way, Name comm, double *reals, int room, int *receipt) {
  is_complete(ticket, true);
  struct transfer **link = find(ticket), *t = *link;
  int count = t->count;
  if (way == RECEIVE) {
    MPI_Get_count(&t->status, DOUBLE, &count);
    if (count && (count < 0 || t->message->check != CHECK))
      fail("a derivative received reals that were not sent as reals from within a derivative");
    if ((count -= count > 0) > room) fail("an MPI message is longer than its buffer");
    memcpy(reals, t->message->reals, count * sizeof *reals);
    memset(reals + count, 0, (room - count) * sizeof *reals);
    t->peer = t->status.source, t->tag = t->status.tag;
  }
  receipt[PEER] = t->peer, receipt[TAG] = t->tag, receipt[COUNT] = count, receipt[TICKET] = t->message->ticket;
  *link = t->next;
  free(t->message), free(t);
}

/* The program holds a stand-in for each request. Anything but our own waits that completes one is an error. */

static _Thread_local bool is_retiring;

static int query_stand_in(void *unused, Status *status) {
  if (is_retiring) return 0;
  fail("an MPI request that a derivative started must be completed within that derivative");
}
static int release_stand_in(void *unused) { return 0; }
static int cancel_stand_in(void *unused, int is_complete) { return query_stand_in(unused, NULL); }

static Request new_stand_in(int unused) {
  Handle request;
  MPI_Grequest_start(query_stand_in, release_stand_in, cancel_stand_in, NULL, &request);
  is_retiring = true, MPI_Grequest_complete(request), is_retiring = false;
  return FROM_C(request);
}

/* These two also serve the requests for integers, which are the library's own. */
static Request retire(Request request, char *status) {
  Handle handle = TO_C(Request, request);
  is_retiring = true, MPI_Wait(&handle, (Status *)status), is_retiring = false;
  return FROM_C(handle);
}

static bool is_ready(Request request) {
  int flag;
  MPI_Request_get_status(TO_C(Request, request), &flag, &(Status){0});
  return flag;
}

static void describe(char *result, int holds, int peer, int tag, int count) {
  Status *status = memset(result, 0, sizeof *status);
  status->source = peer, status->tag = tag;
  MPI_Status_set_elements(status, BYTE, count * (holds ? sizeof(float) : sizeof(double)));
}
