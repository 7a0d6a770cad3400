/* Derivatives travel as letters, on a duplicate of the program's communicator, where no receive of the program's can take them.
 *
 * A letter is sent without waiting. Those from one rank are taken in as they are needed, and found by their keys. */
#pragma once
#include "state.h"

enum kind { DERIVATIVES, TICKET, FAREWELL };

/* A ticket goes with each of the program's messages of reals, and says how to find their derivatives. */
struct head {
  long kind, key;
  long tag, digest; /* of the message */
  long forwards;    /* how many forward requests are around it */
  long varies;
};
enum { HEAD_WORDS = sizeof(struct head) / sizeof(double) };

struct letter {
  struct letter *next;
  Handle request, comm;
  int peer, count;
  struct head head;
  double reals[];
};

struct channel {
  struct channel *next;
  Handle program, own;
  int rank, size;
  bool joins_two_groups;
  _Atomic int holders; /* the program, and the requests that have used it */
  LIST(letter) inbox;
  LIST(pending) receives;    /* that have no tickets yet */
  LIST(pending) collectives; /* that the program has started, and that have not landed */
  LIST(pending) flights;     /* the same as the library sees them, with their derivatives */
};

static struct letter *new_letter(struct head head, long count) {
  struct letter *letter = unset_block(sizeof *letter + count * sizeof(double));
  return *letter = (struct letter){.count = count, .head = head}, letter;
}

static bool is_done(Handle *request, Status *status) {
  int flag = *request == REQUEST_NULL;
  return flag || (MPI_Test(request, &flag, status), flag);
}

static void sweep_outbox(void) {
  for (struct letter **link = &shared.outbox, *letter; (letter = *link);)
    if (is_done(&letter->request, &(Status){0})) *link = letter->next, free(letter), shared.outbox_length--;
    else link = &letter->next;
  shared.outbox_limit = 2 * shared.outbox_length + 1;
}

/* Frees a letter once it has gone. */
static void let_go(struct letter *letter) {
  letter->next = shared.outbox, shared.outbox = letter;
  if (++shared.outbox_length > shared.outbox_limit) sweep_outbox();
}

static void post_letter(struct channel *channel, int peer, struct letter *letter) {
  MPI_Isend(&letter->head, HEAD_WORDS + letter->count, DOUBLE, peer, 0, letter->comm = channel->own, &letter->request);
  let_go(letter);
}

/* Moves one letter to the inbox, if any has come. */
static bool take_in(struct channel *channel, int peer) {
  int has_come, words;
  Status status;
  MPI_Iprobe(peer, 0, channel->own, &has_come, &status);
  if (!has_come) return false;
  MPI_Get_count(&status, DOUBLE, &words);
  struct letter *letter = new_letter((struct head){0}, words - HEAD_WORDS);
  MPI_Recv(&letter->head, words, DOUBLE, status.source, 0, channel->own, &status);
  letter->peer = status.source, APPEND(channel->inbox, letter);
  return true;
}

/* The next letter from a rank, at or after a link of the inbox. Null if none has come yet. */
static struct letter **next_from(struct channel *channel, int peer, struct letter **link) {
  for (; *link || take_in(channel, peer); link = &(*link)->next)
    if ((*link)->peer == peer) return link;
  return NULL;
}
#define EACH_LETTER(link, channel, peer, first) \
  for (struct letter **link = first; (link = next_from(channel, peer, link)); link = &(*link)->next)

/* No request of this rank will read the inbox any more, so a rank that waits for an adjoint has none. */
static void bid_farewell(struct channel *channel) {
  while (take_in(channel, ANY_SOURCE)) {}
  for (struct letter *letter; (letter = channel->inbox.first); free(letter)) {
    UNLINK(channel->inbox, &channel->inbox.first);
    if (letter->head.kind == TICKET && letter->head.varies && !letter->head.forwards)
      post_letter(channel, letter->peer, new_letter((struct head){FAREWELL}, 0));
  }
}

static void close_unused_channels(void) {
  for (struct channel **link = &shared.channels, *channel; (channel = *link);) {
    if (channel->holders) {
      link = &channel->next;
      continue;
    }
    bid_farewell(channel);
    for (struct letter *letter = shared.outbox; letter; letter = letter->next)
      if (letter->comm == channel->own) letter->comm = COMM_NULL;
    MPI_Comm_free(&channel->own);
    *link = channel->next, free(channel);
  }
}

static bool is_sending(void) {
  struct letter *letter = (sweep_outbox(), shared.outbox);
  while (letter && letter->comm == COMM_NULL) letter = letter->next;
  return letter;
}

/* Runs first in MPI_Finalize, and answers letters until every rank has come as far. */
static int wind_down(Handle self, int key, void *world, void *unused) {
  LOCKED;
  Handle barrier = REQUEST_NULL;
  bool has_entered = false, is_over = false;
  for (unsigned tries = 0; !is_over; pause_once(&tries)) {
    is_over = has_entered && is_done(&barrier, &(Status){0});
    for (struct channel *channel = shared.channels; channel; channel = channel->next) bid_farewell(channel);
    if (is_sending() || has_entered) continue;
    MPI_Ibarrier(((struct channel *)world)->own, &barrier), has_entered = true;
  }
  for (struct channel *channel = shared.channels; channel; channel = channel->next) MPI_Comm_free(&channel->own);
  return shared.channels = NULL, 0;
}

static int copy_nothing(Handle old, int key, void *unused, void *in, void *out, int *is_copied) { return *is_copied = 0; }
static int leave_channel(Handle comm, int key, void *channel, void *unused) { return ((struct channel *)channel)->holders--, 0; }

/* Set while a duplicate is made, which needs none of its own. */
__attribute__((weak)) _Thread_local bool __adcc_mpi_is_duplicating_1;

/* Collective, the first time. Takes the lock itself. */
static struct channel *channel_of(Handle comm) {
  struct channel *channel;
  int is_set, key;
  {
    LOCKED;
    if (!shared.has_channel_key) MPI_Comm_create_keyval(copy_nothing, leave_channel, &shared.channel_key, NULL);
    shared.has_channel_key = true;
    MPI_Comm_get_attr(comm, shared.channel_key, &channel, &is_set);
    if (is_set) return channel;
    close_unused_channels();
  }
  channel = zeroed(1, sizeof *channel);
  __adcc_mpi_is_duplicating_1 = true, MPI_Comm_dup(comm, &channel->own), __adcc_mpi_is_duplicating_1 = false;
  MPI_Comm_rank(comm, &channel->rank), MPI_Comm_size(comm, &channel->size), MPI_Comm_test_inter(comm, &is_set);
  channel->program = comm, channel->joins_two_groups = is_set, channel->holders = 1;
  MPI_Comm_set_attr(comm, shared.channel_key, channel);
  if (comm == WORLD) MPI_Comm_create_keyval(copy_nothing, wind_down, &key, NULL), MPI_Comm_set_attr(SELF, key, channel);
  LOCKED;
  channel->next = shared.channels;
  return shared.channels = channel;
}
