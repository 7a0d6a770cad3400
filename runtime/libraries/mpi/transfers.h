/* The program's messages of reals, which go as it would have sent them. No derivative passes through this file.
 *
 * A ticket goes ahead of each, on the channel. Messages with one source and tag do not overtake each other, so the receives
 * take their tickets in the order in which they were posted. Ordinary code sends no tickets and takes none: a digest of the
 * message tells when the two have fallen out of step. */
#pragma once
#include "layouts.h"
#include "sessions.h"

/* How many seconds a message and its ticket may arrive apart. Beyond that, one is taken to be missing, which is an error. */
enum { PATIENCE = 3 };
/* The keys of a ticket's letters lie within this of its own. */
enum { KEY_SPAN = 1 << 20 };

/* A transfer or a collective, from its start to its completion. */
struct pending {
  struct pending *next;
  struct channel *channel;
  struct session *session;
  enum way way;
  int peer, tag, slot;
  long count; /* of reals */
  struct format format;
  Handle request, probed;
  Status status;
  struct letter *data;
  struct head ticket;
  bool is_paired, has_landed;
  const void *unit; /* whose table has its slot */
};
static const char this_unit;

static struct pending *new_pending(long channel, enum way way) {
  struct pending *p = zeroed(1, sizeof *p);
  *p = (struct pending){.channel = (struct channel *)channel, session, way, .request = REQUEST_NULL, .probed = MESSAGE_NULL};
  return p->unit = &this_unit, session->under_way++, p;
}

static void discard(struct pending *p) {
  if (p->slot) give_slot(&p->session->spare_slot, p->slot);
  p->session->under_way--, free(p->data), free(p);
}

static void await(struct pending *p) {
  for (unsigned tries = 0; !is_done(&p->request, &p->status);) pause_once(&tries);
}

static long digest_of(const struct pending *p) {
  unsigned long bytes = p->count * p->format.width, sum = bytes, word = 0;
  const char *data = (const char *)p->data->reals;
  memcpy(&word, data + bytes / 8 * 8, bytes % 8), sum += 3 * word;
  for (unsigned long i = 0; i < bytes / 8; i++) memcpy(&word, data + 8 * i, 8), sum += (word ^ word >> 32) * (2 * i + 5);
  return sum;
}

static long new_key(int unused) { return __atomic_add_fetch(&shared.tickets, KEY_SPAN, __ATOMIC_RELAXED); }

static long new_transfer(long channel, int way, Name type, long count, int peer, int tag) {
  LOCKED;
  struct pending *p = new_pending(channel, way);
  p->peer = peer, p->tag = tag, p->count = count, p->format = format_of(TO_C(Type, type));
  p->data = new_letter((struct head){0}, count), session->traffic.may_race |= peer == ANY_SOURCE;
  if (way != RECEIVE) return (long)p;
  MPI_Irecv(p->data->reals, count / p->format.reals_a_leaf, p->format.leaf, peer, tag, p->channel->program, &p->request);
  return APPEND(p->channel->receives, p), (long)p;
}

/* An empty message has no ticket, since its receiver may name any type. */
static void dispatch(struct pending *p, struct head ticket, const double *reals) {
  narrow(p->format, p->count, reals, p->data->reals);
  ticket.tag = p->tag, ticket.digest = digest_of(p);
  LOCKED;
  if (p->count) post_letter(p->channel, p->peer, new_letter(ticket, 0));
  Send *send = p->way == SEND ? MPI_Isend : p->way == SEND_BUFFERED ? MPI_Ibsend : MPI_Issend;
  send(p->data->reals, p->count / p->format.reals_a_leaf, p->format.leaf, p->peer, p->tag, p->channel->program, &p->request);
}

/* Returns the count of reals that came. */
static long await_message(struct pending *p) {
  int is_cancelled, leaves;
  await(p), MPI_Test_cancelled(&p->status, &is_cancelled), MPI_Get_count(&p->status, p->format.leaf, &leaves);
  if (leaves < 0 && !is_cancelled) refuse("this message does not hold reals of the type that receives it");
  return p->count = is_cancelled ? 0 : (long)leaves * p->format.reals_a_leaf;
}

static bool could_match(const struct pending *p, int source, int tag) {
  return (p->peer == ANY_SOURCE || p->peer == source) && (p->tag == ANY_TAG || p->tag == tag);
}

static struct letter **next_ticket(struct channel *channel, int source, int tag, struct letter **first) {
  EACH_LETTER(link, channel, source, first)
    if ((*link)->head.kind == TICKET && (*link)->head.tag == tag) return link;
  return NULL;
}

/* Whether a ticket is waiting, whose message has gone to a receive that took none. */
static bool has_orphan(struct channel *channel, int source, int tag) {
  double start = 0;
  for (unsigned tries = 0; next_ticket(channel, source, tag, &channel->inbox.first); pause_once(&tries)) {
    int is_there, is_late = (start = start ?: MPI_Wtime()) + PATIENCE < MPI_Wtime();
    for (struct pending *p = channel->receives.first; p; p = p->next)
      if (could_match(p, source, tag)) return false;
    MPI_Iprobe(source, tag, channel->program, &is_there, &(Status){0});
    if (is_there || is_late) return !is_there;
  }
  return false;
}

/* Drops the tickets before it, whose messages went to ordinary code. */
static bool take_ticket(struct pending *p, long digest, long forwards) {
  struct channel *channel = p->channel;
  struct letter **link = &channel->inbox.first, *wanted, *letter = NULL;
  for (; (link = next_ticket(channel, p->status.source, p->status.tag, link)); link = &(*link)->next)
    if ((*link)->head.digest == digest && (!(*link)->head.varies || forwards < 0 || (*link)->head.forwards == forwards)) break;
  if (!link) return false;
  p->ticket = (wanted = *link)->head;
  for (link = &channel->inbox.first; letter != wanted; free(letter))
    letter = *(link = next_ticket(channel, p->status.source, p->status.tag, link)), UNLINK(channel->inbox, link);
  return true;
}

static void unlist(struct pending *p) {
  struct pending **link = &p->channel->receives.first;
  while (*link != p) link = &(*link)->next;
  UNLINK(p->channel->receives, link), p->is_paired = true;
}

/* Finds the ticket of a message that has come. An inactive function, whose `forwards` is -1, can do without. */
static void pair(struct pending *p, long forwards) {
  const int source = p->status.source, tag = p->status.tag;
  /* An earlier receive that could have matched this message has matched another. */
  for (struct pending *other = p->channel->receives.first; p->count && !p->is_paired && other != p;) {
    bool is_rival = could_match(other, source, tag), has_come = other->request == REQUEST_NULL;
    if (is_rival && other->probed != MESSAGE_NULL)
      refuse("within a derivative, messages with one source and tag must be received in the order in which they were matched");
    if (is_rival && !has_come) is_done(&other->request, &other->status), pause_once(&(unsigned){0});
    else if (is_rival && await_message(other) && other->status.source == source && other->status.tag == tag) pair(other, forwards);
    else {
      other = other->next;
      continue;
    }
    other = p->channel->receives.first;
  }
  const long digest = digest_of(p);
  double start = 0;
  for (unsigned tries = 0; p->count && !p->is_paired; pause_once(&tries)) {
    bool is_late = start && start + PATIENCE < MPI_Wtime();
    if (take_ticket(p, digest, forwards) || forwards < 0) break;
    if (is_late) refuse("these reals were not sent as reals from within a derivative of the same kind");
    start = start ?: MPI_Wtime();
  }
  if (p->is_paired) return;
  unlist(p);
  if (p->count && has_orphan(p->channel, source, tag))
    refuse("cannot tell which derivatives belong to these reals, since ordinary code has received some with their source and tag");
  if (forwards < 0 && p->ticket.varies) refuse("an inactive function receives reals that have derivatives");
}

/* After a receive that the library completed. */
static void refuse_lost_derivatives(const Status *status) {
  for (struct channel *channel = shared.channels; channel; channel = channel->next) {
    while (take_in(channel, ANY_SOURCE)) {}
    struct letter *letter = channel->inbox.first;
    while (letter && !(letter->head.varies && letter->peer == status->source && letter->head.tag == status->tag)) letter = letter->next;
    if (letter && has_orphan(channel, status->source, status->tag))
      refuse("reals that have derivatives must be received as reals, by a receive that starts within the derivative");
  }
}

/* A matched probe counts as the receive. */
static Name match(long channel, int source, int tag, bool waits, char *result) {
  LOCKED;
  Handle message;
  int has_come = false;
  session->traffic.may_race |= source == ANY_SOURCE || !waits;
  for (unsigned tries = 0; !has_come; pause_once(&tries)) {
    MPI_Improbe(source, tag, ((struct channel *)channel)->program, &has_come, &message, (Status *)result);
    if (has_come) break;
    if (!waits) return FROM_C(Message, MESSAGE_NULL);
  }
  struct pending *p = new_pending(channel, RECEIVE);
  p->probed = message, p->peer = ((Status *)result)->source, p->tag = ((Status *)result)->tag, APPEND(p->channel->receives, p);
  p->session->under_way--;
  return FROM_C(Message, message);
}

static struct pending *find_probed(Handle message) {
  for (struct channel *channel = shared.channels; channel; channel = channel->next)
    for (struct pending *p = channel->receives.first; p; p = p->next)
      if (p->probed == message) return (p->session = session)->under_way++, p;
  return NULL;
}

static long receive_probed(Name message, Name type, long count) {
  LOCKED;
  struct pending *p = find_probed(TO_C(Message, message));
  if (!p) refuse("a message of reals must be matched within the derivative that receives it");
  use_channel(p->channel), p->format = format_of(TO_C(Type, type)), p->data = new_letter((struct head){0}, count);
  MPI_Imrecv(p->data->reals, count / p->format.reals_a_leaf, p->format.leaf, &p->probed, &p->request);
  return p->probed = MESSAGE_NULL, (long)p;
}

static bool drop_probed(Name message) {
  LOCKED;
  struct pending *p = find_probed(TO_C(Message, message));
  return p && (unlist(p), discard(p), true);
}

static void post(long channel, int peer, long key, const double *reals, long count) {
  struct letter *letter = new_letter((struct head){DERIVATIVES, key}, count);
  memcpy(letter->reals, reals, count * sizeof *reals);
  LOCKED;
  post_letter((struct channel *)channel, peer, letter);
}

/* Whether a letter says that no derivative will come. A rank's own untaken ticket does, unless another thread may take it. */
static bool ends_hope(const struct channel *channel, const struct letter *letter, long key) {
  int level = THREAD_MULTIPLE;
  if (letter->head.kind == TICKET && letter->peer == channel->rank && !channel->joins_two_groups && letter->head.key == key / KEY_SPAN * KEY_SPAN)
    MPI_Query_thread(&level);
  return letter->head.kind == FAREWELL || level != THREAD_MULTIPLE;
}

static void fetch(long address, int peer, long key, double *reals, long count) {
  struct channel *channel = (struct channel *)address;
  LOCKED;
  for (unsigned tries = 0;; pause_once(&tries)) EACH_LETTER(link, channel, peer, &channel->inbox.first) {
    struct letter *letter = *link;
    if (ends_hope(channel, letter, key)) {
      if (letter->head.kind == TICKET) UNLINK(channel->inbox, link), free(letter);
      return (void)memset(reals, 0, count * sizeof *reals);
    }
    if (letter->head.kind != DERIVATIVES || letter->head.key != key) continue;
    memcpy(reals, letter->reals, count * sizeof *reals);
    return UNLINK(channel->inbox, link), free(letter);
  }
}
