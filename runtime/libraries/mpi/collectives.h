/* The models of collectives, blocking or not. */
#pragma once
#include "buffers.h"
#include "exchanges.h"
#include "requests.h"

static int rank_in(Name comm) {
  int rank;
  return MPI_Comm_rank(TO_C(Comm, comm), &rank), rank;
}

static int size_of(Name comm) {
  int size;
  return MPI_Comm_size(TO_C(Comm, comm), &size), size;
}

static int barrier(Name comm) { return MPI_Barrier(TO_C(Comm, comm)); }

static long open_group(Name comm) {
  long channel = open_channel(comm);
  if (((struct channel *)channel)->joins_two_groups) refuse("a collective between two groups has no derivative");
  return channel;
}

/* Finds for each element whether this is the first rank that has the least, or the greatest. A NaN wins. */
static void find_owned(long address, bool is_least, int count, const double *values, int *is_owned) {
  const struct channel *channel = (struct channel *)address;
  double *best = zeroed(count, sizeof *best);
  MPI_Allreduce(values, best, count, DOUBLE, is_least ? MIN : MAX, channel->own);
  for (int i = 0; i < count; i++) is_owned[i] = values[i] == best[i] || values[i] != values[i] ? channel->rank : channel->size;
  MPI_Allreduce(C_IN_PLACE, is_owned, count, INT, MIN, channel->own);
  for (int i = 0; i < count; i++) is_owned[i] = is_owned[i] == channel->rank;
  free(best);
}

/* Turns a minimum or maximum into a sum, to which the other ranks add -0. It waits for them. */
HELPER void keep_extremes(long channel, bool is_least, int count, double *values) {
  int *is_owned = zeroed(count, sizeof *is_owned);
  OPAQUE(find_owned, channel, is_least, count, AD_CONST(values, count), AD_OUT(is_owned, count));
  for (int i = 0; i < count; i++) values[i] = is_owned[i] ? values[i] : -0.0;
  free(is_owned);
}

/* Where that will not do, each rank gathers the values of all, and compares `count` from `first` among the first `ranks`. */
struct comparison { long is_least, ranks, first, count; };

static void find_best(const long *words, long stride, const double *values, long *best) {
  const struct comparison *c = (const struct comparison *)words;
  for (long i = 0; i < c->count; i++)
    for (long rank = 0, at = best[i] = c->first + i; rank < c->ranks; rank++, at += stride) {
      double held = values[best[i]], other = values[at];
      if (held == held && !(c->is_least ? held <= other : held >= other)) best[i] = at;
    }
}

/* One side of a collective, as the program gives it: `parts` from `first`, each of `count` items unless `counts`. Without
 * displacements, those follow each other. */
struct side {
  const void *start;
  Name type;
  int parts, count;
  const int *counts, *displacements;
  int first;
};

HELPER int items_of(const struct side *side, int part) { return side->counts ? side->counts[side->first + part] : side->count; }

HELPER long first_item_of(const struct side *side, int part, long items_before) {
  return side->displacements ? side->displacements[side->first + part] : side->counts ? items_before : (long)(side->first + part) * side->count;
}

/* Packs or unpacks each part. */
#define EACH_PART(side, move, buffer, dense)                                                     \
  for (long part = 0, items = 0; part < (side)->parts; items += items_of(side, part++))         \
  move(buffer, first_item_of(side, part, items), items_of(side, part) * (buffer)->item.reals, (dense) + items * (buffer)->item.reals)

/* Notes the reals of each part, and returns their sum. */
HELPER long count_reals(const struct side *side, const struct buffer *buffer, int *counts) {
  long total = 0;
  for (int i = 0; i < side->parts; i++) total += counts[i] = items_of(side, i) * buffer->item.reals;
  return refuse_bottom(side->start, total), total;
}

/* What a collective needs at its end. Its side has no parts if the output is already in place, or is not defined. */
struct landing {
  struct exchange exchange;
  int *in_counts, *out_counts;
  struct side side;
  struct buffer buffer;
  struct comparison comparison;
};
static struct landing __adcc_own_landings[SLOTS];

HELPER void come_down(const struct landing *l) {
  const long total = l->exchange.out.total, compared = l->comparison.count;
  double *reals = unset_block(total * sizeof *reals);
  land_varying((const long *)&l->exchange, l->in_counts, l->out_counts, reals);
  if (compared) {
    long *best = unset_block(compared * sizeof *best);
    double *gathered = reals;
    OPAQUE(find_best, WORDS_IN(&l->comparison), l->exchange.in.total, AD_CONST(gathered, total), AD_OUT(best, compared));
    reals = unset_block(compared * sizeof *reals);
    for (long i = 0; i < compared; i++) reals[i] = gathered[best[i]];
    free(best), free(gathered);
  }
  EACH_PART(&l->side, unpack, &l->buffer, reals);
  free(reals), free(l->in_counts), free(l->out_counts);
}

/* Lands the collectives of a channel up to one, or all of them. */
__attribute__((noinline)) static void land_until(long channel, long last) {
  for (int slot; (slot = OPAQUE(next_to_land, channel, last));) come_down(&__adcc_own_landings[slot]);
}

HELPER bool is_extreme(Name op) { return op == NAMED(MIN, 2) || op == NAMED(MAX, 1); }
#define ADDING NAMED(SUM, 3)

/* Time loops often agree on a flag or a count. As a rule, that can be run again from a checkpoint. */

#define AGREE int pattern, Name op, Name name, int root, Name type, int count, const int *in, int *out

static void agree(AGREE) {
  Handle comm = TO_C(Comm, name);
  const void *sent = in == out ? C_IN_PLACE : in;
  ({ LOCKED; note_traffic(comm); });
  if (pattern == BROADCAST) MPI_Bcast(out, count, TO_C(Type, type), root, comm);
  else MPI_Allreduce(sent, out, count, TO_C(Type, type), TO_C(Op, op), comm);
}

static void agree_reverse(AGREE) {}

HELPER void gather_to_compare(struct landing *l, bool is_least, Name comm) {
  struct exchange *x = &l->exchange;
  const int rank = OPAQUE(rank_in, comm), size = OPAQUE(size_of, comm);
  l->comparison = (struct comparison){is_least, x->pattern == SCAN ? rank + 1 : x->pattern == EXSCAN ? rank : size, 0, x->out.total};
  for (int i = 0; x->pattern == REDUCE_SCATTER && i < rank; i++) l->comparison.first += l->in_counts[i];
  free(l->out_counts), l->out_counts = zeroed(size, sizeof(int));
  for (int i = 0; i < size; i++) l->out_counts[i] = x->in.total;
  x->pattern = ALL_GATHER, x->is_even = true, x->in.parts = 1, x->out.parts = size, x->out.total = size * x->in.total;
  l->in_counts[0] = x->in.total;
}

/* A collective as the program gives it. `request` is null if it blocks. */
struct collective {
  int pattern, root;
  Name op, comm;
  bool is_even, is_dropped;
  struct side from, to;
  Request *request;
};

/* Says whether that was all. */
HELPER bool collect(struct collective c) {
  Name type = c.pattern == BROADCAST || c.pattern == SCATTER ? c.to.type : c.from.type;
  if ((c.pattern == BROADCAST || c.pattern == ALL_REDUCE) && is_int(type) && !c.request) {
    ENTER, ad_apply(agree, agree, agree_reverse, c.pattern, c.op, c.comm, c.root, type, c.to.count,
                    AD_CONST((const int *)c.from.start, c.to.count), REMOTE(__AD_READS | __AD_WRITES, (int *)c.to.start, c.to.count));
    return true;
  }
  if (!holds_reals(type) || (c.op != ADDING && !is_extreme(c.op))) return false;
  const long channel = (ENTER, OPAQUE(open_group, c.comm));
  if (!c.request) land_until(channel, 0);
  /* A side with no parts has no valid type. */
  struct buffer source = buffer_at(c.from.start, c.from.parts ? c.from.type : type);
  struct landing l = {{channel, c.pattern, c.root, type, !c.request, c.is_even}, zeroed(c.from.parts, sizeof(int)),
                      zeroed(c.to.parts, sizeof(int)), c.to, buffer_at(c.to.start, c.to.parts ? c.to.type : type)};
  struct exchange *x = &l.exchange;
  x->in.parts = c.from.parts, x->in.total = count_reals(&c.from, &source, l.in_counts);
  x->out.parts = c.to.parts, x->out.total = count_reals(&c.to, &l.buffer, l.out_counts);
  if (c.is_dropped) l.side.parts = 0;

  double *packed = unset_block(x->in.total * sizeof *packed);
  EACH_PART(&c.from, pack, &source, packed);
  if (is_extreme(c.op) && (c.request || c.pattern == SCAN || c.pattern == EXSCAN)) gather_to_compare(&l, c.op == NAMED(MIN, 2), c.comm);
  else if (is_extreme(c.op)) keep_extremes(channel, c.op == NAMED(MIN, 2), x->in.total, packed);
  launch_varying((const long *)x, l.in_counts, l.out_counts, packed);
  free(packed);
  if (!c.request) return come_down(&l), true;
  const long pending = OPAQUE(new_collective, channel);
  __adcc_own_landings[OPAQUE(new_slot, pending)] = l;
  return *c.request = OPAQUE(new_stand_in, pending), true;
}

#define RANK OPAQUE(rank_in, VALUE(comm))
#define EVERY OPAQUE(size_of, VALUE(comm))
#define AT_ROOT(parts) (RANK == VALUE(root) ? parts : 0)
#define EVEN(start, count, type, parts) ((struct side){start, VALUE(type), parts, count})
#define UNEVEN(start, counts, offsets, type, parts) ((struct side){start, VALUE(type), parts, 0, counts, offsets})

HELPER struct side own_part(struct side side, int rank) { return side.parts = 1, side.first = rank, side; }

/* `in_place` says what stands for the side that MPI_IN_PLACE leaves out. */
#define ONE_KIND(routine, fortran, handle, kind, operation, leader, source, target, in_place, parameters, ...) \
  ROUTINE(routine, fortran, EXPAND parameters) {                                                               \
    struct collective c = {kind, leader, operation, VALUE(comm), IS_EVEN(fortran), .from = source, target, handle}; \
    c.is_dropped = kind == BROADCAST ? c.from.parts : kind == EXSCAN && !RANK;                                 \
    if ((kind == SCATTER ? c.to.start : c.from.start) == IN_PLACE) in_place;                                   \
    if (collect(c)) SUCCEED;                                                                                   \
    if (c.from.parts) REFUSE_IF_ACTIVE(routine, c.from.start, c.from.counts || c.from.count, c.from.type);     \
    if (c.to.parts) REFUSE_IF_ACTIVE(routine, c.to.start, c.to.counts || c.to.count, c.to.type);               \
    ORIGINAL(routine, fortran, __VA_ARGS__);                                                                   \
  }
#define COLLECTIVE(routine, fortran, kind, operation, leader, source, target, in_place, parameters, ...)              \
  ONE_KIND(routine, fortran, NULL, kind, operation, leader, source, target, in_place, (EXPAND parameters, Object comm), \
           __VA_ARGS__, comm)                                                                                         \
  ONE_KIND(I##fortran, i##fortran, request, kind, operation, leader, source, target, in_place,                        \
           (EXPAND parameters, Object comm, Request *request), __VA_ARGS__, comm, request)
/* All ranks must agree on this, and only the root sees the counts of some. */
#define IS_EVEN(name) (#name[sizeof #name - 2] != 'v' && !__builtin_strstr(#name "$", "reduce_scatter$"))

#define SENT const void *sent, Int count, Object type
#define SENT_UNEVENLY const void *sent, const int *counts, const int *offsets, Object type
#define RECEIVED void *received, Int room, Object room_type
#define RECEIVED_UNEVENLY void *received, const int *rooms, const int *places, Object room_type
#define REDUCED const void *sent, void *received, Int count, Object type, Object op
#define FROM(parts) EVEN(sent, VALUE(count), type, parts)
#define FROM_UNEVEN(parts) UNEVEN(sent, counts, offsets, type, parts)
#define TO(parts) EVEN(received, VALUE(room), room_type, parts)
#define TO_UNEVEN(parts) UNEVEN(received, rooms, places, room_type, parts)
#define TO_ALIKE(parts) EVEN(received, VALUE(count), type, parts)

#define REDUCTION(routine, fortran, kind, parts)                                                                          \
  COLLECTIVE(routine, fortran, kind, VALUE(op), 0, FROM(parts), TO_ALIKE(1), c.from.start = received, (REDUCED), sent, \
             received, count, type, op)
REDUCTION(Allreduce, allreduce, ALL_REDUCE, 1)
REDUCTION(Scan, scan, SCAN, 1)
REDUCTION(Exscan, exscan, EXSCAN, 1)
REDUCTION(Reduce_scatter_block, reduce_scatter_block, REDUCE_SCATTER, EVERY)
COLLECTIVE(Reduce_scatter, reduce_scatter, REDUCE_SCATTER, VALUE(op), 0, UNEVEN(sent, counts, NULL, type, EVERY),
           EVEN(received, counts[RANK], type, 1), c.from.start = received,
           (const void *sent, void *received, const int *counts, Object type, Object op), sent, received, counts, type, op)
COLLECTIVE(Reduce, reduce, REDUCE, VALUE(op), VALUE(root), FROM(1), TO_ALIKE(AT_ROOT(1)), c.from.start = received,
           (REDUCED, Int root), sent, received, count, type, op, root)
COLLECTIVE(Bcast, bcast, BROADCAST, ADDING, VALUE(root), EVEN(start, VALUE(count), type, AT_ROOT(1)),
           EVEN(start, VALUE(count), type, 1), (void)0, (void *start, Int count, Object type, Int root), start, count, type, root)
COLLECTIVE(Gather, gather, GATHER, ADDING, VALUE(root), FROM(1), TO(AT_ROOT(EVERY)), c.from = own_part(c.to, RANK),
           (SENT, RECEIVED, Int root), sent, count, type, received, room, room_type, root)
COLLECTIVE(Gatherv, gatherv, GATHER, ADDING, VALUE(root), FROM(1), TO_UNEVEN(AT_ROOT(EVERY)), c.from = own_part(c.to, RANK),
           (SENT, RECEIVED_UNEVENLY, Int root), sent, count, type, received, rooms, places, room_type, root)
COLLECTIVE(Allgather, allgather, ALL_GATHER, ADDING, 0, FROM(1), TO(EVERY), c.from = own_part(c.to, RANK), (SENT, RECEIVED),
           sent, count, type, received, room, room_type)
COLLECTIVE(Allgatherv, allgatherv, ALL_GATHER, ADDING, 0, FROM(1), TO_UNEVEN(EVERY), c.from = own_part(c.to, RANK),
           (SENT, RECEIVED_UNEVENLY), sent, count, type, received, rooms, places, room_type)
COLLECTIVE(Scatter, scatter, SCATTER, ADDING, VALUE(root), FROM(AT_ROOT(EVERY)), TO(1),
           (c.to = own_part(c.from, RANK), c.is_dropped = true), (SENT, RECEIVED, Int root), sent, count, type, received, room,
           room_type, root)
COLLECTIVE(Scatterv, scatterv, SCATTER, ADDING, VALUE(root), FROM_UNEVEN(AT_ROOT(EVERY)), TO(1),
           (c.to = own_part(c.from, RANK), c.is_dropped = true), (SENT_UNEVENLY, RECEIVED, Int root), sent, counts, offsets,
           type, received, room, room_type, root)
COLLECTIVE(Alltoall, alltoall, ALL_TO_ALL, ADDING, 0, FROM(EVERY), TO(EVERY), c.from = c.to, (SENT, RECEIVED), sent, count,
           type, received, room, room_type)
COLLECTIVE(Alltoallv, alltoallv, ALL_TO_ALL, ADDING, 0, FROM_UNEVEN(EVERY), TO_UNEVEN(EVERY), c.from = c.to,
           (SENT_UNEVENLY, RECEIVED_UNEVENLY), sent, counts, offsets, type, received, rooms, places, room_type)

/* These move no reals. As models they write nothing unseen, so a loop that calls them can be run again. */

ROUTINE(Comm_rank, comm_rank, Object comm, int *rank) {
  *rank = RANK;
  SUCCEED;
}

ROUTINE(Comm_size, comm_size, Object comm, int *size) {
  *size = EVERY;
  SUCCEED;
}

ROUTINE(Barrier, barrier, Object comm) {
  OPAQUE(barrier, VALUE(comm));
  SUCCEED;
}
