/* The rules of MPI's collectives. Each is a linear map between dense arrays, whose transpose is another of them. */

/* A pattern and its transpose differ in the last bit. */
enum pattern { BROADCAST, REDUCE, GATHER, SCATTER, ALL_GATHER, REDUCE_SCATTER, ALL_REDUCE, ALL_TO_ALL = 8 };
HELPER int transposed(int pattern) { return pattern < ALL_REDUCE ? pattern ^ 1 : pattern; }

static int rank_in(Name comm) {
  int rank;
  return MPI_Comm_rank(TO_C(Comm, comm), &rank), rank;
}

static int size_of(Name comm) {
  int size;
  return MPI_Comm_size(TO_C(Comm, comm), &size), size;
}

static bool joins_two_groups(Name comm) {
  int flag;
  return MPI_Comm_test_inter(TO_C(Comm, comm), &flag), flag;
}

static int barrier(Name comm) { return MPI_Barrier(TO_C(Comm, comm)); }

static int *new_offsets(int parts, const int *counts) {
  int *offsets = zeroed(parts, sizeof *offsets);
  for (int i = 1; i < parts; i++) offsets[i] = offsets[i - 1] + counts[i - 1];
  return offsets;
}

/* A side has a part for each rank, one part, or none. */
#define SIDE(x) int x##_total, int x##_parts, const int *x##_counts

static void combine(int pattern, Name name, int root, const double *in, SIDE(in), double *out, SIDE(out)) {
  Handle comm = use(name);
  int *from = new_offsets(in_parts, in_counts), *to = new_offsets(out_parts, out_counts);
  switch (pattern) {
  case BROADCAST: MPI_Bcast(memcpy(out, in, in_total * sizeof *in), out_total, DOUBLE, root, comm); break;
  case REDUCE: MPI_Reduce(in, out, in_total, DOUBLE, SUM, root, comm); break;
  case GATHER: MPI_Gatherv(in, in_total, DOUBLE, out, out_counts, to, DOUBLE, root, comm); break;
  case SCATTER: MPI_Scatterv(in, in_counts, from, DOUBLE, out, out_total, DOUBLE, root, comm); break;
  case ALL_GATHER: MPI_Allgatherv(in, in_total, DOUBLE, out, out_counts, to, DOUBLE, comm); break;
  case REDUCE_SCATTER: MPI_Reduce_scatter(in, out, in_counts, DOUBLE, SUM, comm); break;
  case ALL_REDUCE: MPI_Allreduce(in, out, in_total, DOUBLE, SUM, comm); break;
  case ALL_TO_ALL: MPI_Alltoallv(in, in_counts, from, DOUBLE, out, out_counts, to, DOUBLE, comm); break;
  }
  free(from), free(to);
}

static void combine_varying(int pattern, Name comm, int root, const double *in, SIDE(in), double *out, SIDE(out));

#define COMBINE int pattern, Name comm, int root, const double *in, double *din, SIDE(in), double *out, double *dout, SIDE(out)
#define OF(x) x##_total, x##_parts, x##_counts

static void combine_forward(COMBINE) {
  combine_varying(pattern, comm, root, in, OF(in), out, OF(out));
  combine_varying(pattern, comm, root, din, OF(in), dout, OF(out));
}

static void combine_reverse(COMBINE) {
  double *adjoints = zeroed(in_total, sizeof *adjoints);
  combine_varying(transposed(pattern), comm, root, dout, OF(out), adjoints, OF(in));
  for (int i = 0; i < in_total; i++) din[i] += adjoints[i];
  free(adjoints);
}

static void combine_varying(int pattern, Name comm, int root, const double *in, SIDE(in), double *out, SIDE(out)) {
  ad_apply(combine, combine_forward, combine_reverse, pattern, comm, root, REMOTE(__AD_READS, in, in_total), in_total,
           in_parts, AD_CONST(in_counts, in_parts), REMOTE(__AD_WRITES, out, out_total), out_total, out_parts,
           AD_CONST(out_counts, out_parts));
}

/* Finds for each element the first rank that has the least, or the greatest. A NaN wins. */
static void find_owners(Name name, bool is_least, int count, const double *values, int *owners) {
  Handle comm = TO_C(Comm, name);
  double *best = zeroed(count, sizeof *best);
  int *claims = zeroed(count, sizeof *claims), rank = rank_in(name);
  MPI_Allreduce(values, best, count, DOUBLE, is_least ? MIN : MAX, comm);
  for (int i = 0; i < count; i++) claims[i] = values[i] == best[i] || values[i] != values[i] ? rank : 0x7fffffff;
  MPI_Allreduce(claims, owners, count, INT, MIN, comm);
  free(best), free(claims);
}

/* Turns a minimum or maximum into a sum, to which the other ranks add -0. */
HELPER void keep_extremes(Name comm, bool is_least, int count, double *values) {
  int *owners = zeroed(count, sizeof *owners), rank = OPAQUE(rank_in, comm);
  OPAQUE(find_owners, comm, is_least, count, AD_CONST(values, count), AD_OUT(owners, count));
  for (int i = 0; i < count; i++) values[i] = owners[i] == rank ? values[i] : -0.0;
  free(owners);
}

/* One side of a collective, as the program gives it: `parts` from `first`, each of `count` items unless `counts`. */
struct side {
  const void *start;
  Name type;
  int parts, count;
  const int *counts, *displacements;
  int first;
};

HELPER int items_of(const struct side *side, int part) { return side->counts ? side->counts[side->first + part] : side->count; }

HELPER long first_item_of(const struct side *side, int part) {
  return side->counts ? side->displacements[side->first + part] : (long)(side->first + part) * side->count;
}

struct dense { struct buffer buffer; int *counts, total; double *reals; };

/* A side with no parts has no valid type. */
HELPER struct dense dense_for(const struct side *side, Name valid_type) {
  struct dense dense = {buffer_at(side->start, side->parts ? side->type : valid_type), .counts = zeroed(side->parts, sizeof(int))};
  for (int i = 0; i < side->parts; i++) dense.total += dense.counts[i] = items_of(side, i) * dense.buffer.item.reals;
  dense.reals = zeroed(dense.total, sizeof(double));
  return dense;
}

HELPER void release(struct dense *dense) { free(dense->buffer.places), free(dense->counts), free(dense->reals); }

HELPER bool is_extreme(Name op) { return op == NAMED(MIN, 2) || op == NAMED(MAX, 1); }
#define ADDING NAMED(SUM, 3)

/* Time loops often agree on a flag or a count. As a rule, that can be run again from a checkpoint. */

#define AGREE int pattern, Name op, Name name, int root, Name type, int count, const int *in, int *out

static void agree(AGREE) {
  Handle comm = use(name);
  const void *sent = in == out ? C_IN_PLACE : in;
  if (pattern == BROADCAST) MPI_Bcast(out, count, TO_C(Type, type), root, comm);
  else MPI_Allreduce(sent, out, count, TO_C(Type, type), TO_C(Op, op), comm);
}

static void agree_reverse(AGREE) {}

/* Says whether that was all. The output is dropped where it is already in place. */
HELPER bool collect(int pattern, Name op, Name comm, int root, struct side from, struct side to, bool is_dropped) {
  Name type = pattern == BROADCAST || pattern == SCATTER ? to.type : from.type;
  if ((pattern == BROADCAST || pattern == ALL_REDUCE) && is_int(type)) {
    ad_apply(agree, agree, agree_reverse, pattern, op, comm, root, type, to.count, AD_CONST((const int *)from.start, to.count),
             REMOTE(__AD_READS | __AD_WRITES, (int *)to.start, to.count));
    return true;
  }
  if (!holds_reals(type) || (op != ADDING && !is_extreme(op))) return false;
  if (OPAQUE(joins_two_groups, comm)) __adcc_stop_if_active(NULL, "a collective between two groups has no derivative");
  struct dense in = dense_for(&from, type), out = dense_for(&to, type);
  for (int i = 0, at = 0; i < from.parts; at += in.counts[i++])
    pack(&in.buffer, first_item_of(&from, i), in.counts[i], in.reals + at);
  if (is_extreme(op)) keep_extremes(comm, op == NAMED(MIN, 2), in.total, in.reals);
  combine_varying(pattern, comm, root, in.reals, in.total, from.parts, in.counts, out.reals, out.total, to.parts, out.counts);
  for (int i = 0, at = 0; !is_dropped && i < to.parts; at += out.counts[i++])
    unpack(&out.buffer, first_item_of(&to, i), out.counts[i], out.reals + at);
  release(&in), release(&out);
  return true;
}

#define RANK OPAQUE(rank_in, VALUE(comm))
#define EVERY OPAQUE(size_of, VALUE(comm))
#define AT_ROOT(parts) (RANK == VALUE(root) ? parts : 0)
#define EVEN(start, count, type, parts) ((struct side){start, VALUE(type), parts, VALUE(count), .counts = NULL})
#define UNEVEN(start, counts, offsets, type, parts) ((struct side){start, VALUE(type), parts, 0, counts, offsets, .first = 0})

HELPER struct side own_part(struct side side, int rank) { return side.parts = 1, side.first = rank, side; }

/* `from` and `to` are evaluated once. `in_place` says what stands for the side that MPI_IN_PLACE leaves out. */
#define COLLECTIVE(c, fortran, pattern, op, root, from, to, in_place, parameters, ...)                       \
  ROUTINE(c, fortran, EXPAND parameters) {                                                                   \
    struct side in = from, out = to;                                                                         \
    bool is_dropped = pattern == BROADCAST && in.parts;                                                      \
    if ((pattern == SCATTER ? out.start : in.start) == IN_PLACE) in_place;                                   \
    if (collect(pattern, op, VALUE(comm), root, in, out, is_dropped)) SUCCEED;                               \
    if (in.parts) REFUSE_IF_ACTIVE(c, in.start, in.type);                                                    \
    if (out.parts) REFUSE_IF_ACTIVE(c, out.start, out.type);                                                 \
    ORIGINAL(c, fortran, __VA_ARGS__);                                                                       \
  }
#define EXPAND(...) __VA_ARGS__

#define SENT const void *sent, Int count, Object type
#define SENT_UNEVENLY const void *sent, const int *counts, const int *offsets, Object type
#define RECEIVED void *received, Int room, Object room_type
#define RECEIVED_UNEVENLY void *received, const int *rooms, const int *places, Object room_type
#define FROM(parts) EVEN(sent, count, type, parts)
#define FROM_UNEVEN(parts) UNEVEN(sent, counts, offsets, type, parts)
#define TO(parts) EVEN(received, room, room_type, parts)
#define TO_UNEVEN(parts) UNEVEN(received, rooms, places, room_type, parts)

COLLECTIVE(Bcast, bcast, BROADCAST, ADDING, VALUE(root), EVEN(start, count, type, AT_ROOT(1)), EVEN(start, count, type, 1),
           (void)0, (void *start, Int count, Object type, Int root, Object comm), start, count, type, root, comm)
COLLECTIVE(Reduce, reduce, REDUCE, VALUE(op), VALUE(root), FROM(1), EVEN(received, count, type, AT_ROOT(1)), in = out,
           (const void *sent, void *received, Int count, Object type, Object op, Int root, Object comm), sent, received,
           count, type, op, root, comm)
COLLECTIVE(Allreduce, allreduce, ALL_REDUCE, VALUE(op), 0, FROM(1), EVEN(received, count, type, 1), in = out,
           (const void *sent, void *received, Int count, Object type, Object op, Object comm), sent, received, count,
           type, op, comm)
COLLECTIVE(Gather, gather, GATHER, ADDING, VALUE(root), FROM(1), TO(AT_ROOT(EVERY)), in = own_part(out, RANK),
           (SENT, RECEIVED, Int root, Object comm), sent, count, type, received, room, room_type, root, comm)
COLLECTIVE(Gatherv, gatherv, GATHER, ADDING, VALUE(root), FROM(1), TO_UNEVEN(AT_ROOT(EVERY)), in = own_part(out, RANK),
           (SENT, RECEIVED_UNEVENLY, Int root, Object comm), sent, count, type, received, rooms, places, room_type, root, comm)
COLLECTIVE(Allgather, allgather, ALL_GATHER, ADDING, 0, FROM(1), TO(EVERY), in = own_part(out, RANK),
           (SENT, RECEIVED, Object comm), sent, count, type, received, room, room_type, comm)
COLLECTIVE(Allgatherv, allgatherv, ALL_GATHER, ADDING, 0, FROM(1), TO_UNEVEN(EVERY), in = own_part(out, RANK),
           (SENT, RECEIVED_UNEVENLY, Object comm), sent, count, type, received, rooms, places, room_type, comm)
COLLECTIVE(Scatter, scatter, SCATTER, ADDING, VALUE(root), FROM(AT_ROOT(EVERY)), TO(1),
           (out = own_part(in, RANK), is_dropped = true), (SENT, RECEIVED, Int root, Object comm), sent, count, type,
           received, room, room_type, root, comm)
COLLECTIVE(Scatterv, scatterv, SCATTER, ADDING, VALUE(root), FROM_UNEVEN(AT_ROOT(EVERY)), TO(1),
           (out = own_part(in, RANK), is_dropped = true), (SENT_UNEVENLY, RECEIVED, Int root, Object comm), sent, counts,
           offsets, type, received, room, room_type, root, comm)
COLLECTIVE(Alltoall, alltoall, ALL_TO_ALL, ADDING, 0, FROM(EVERY), TO(EVERY), in = out, (SENT, RECEIVED, Object comm), sent,
           count, type, received, room, room_type, comm)
COLLECTIVE(Alltoallv, alltoallv, ALL_TO_ALL, ADDING, 0, FROM_UNEVEN(EVERY), TO_UNEVEN(EVERY), in = out,
           (SENT_UNEVENLY, RECEIVED_UNEVENLY, Object comm), sent, counts, offsets, type, received, rooms, places,
           room_type, comm)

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
