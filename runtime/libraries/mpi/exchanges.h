/* The rules of collectives. Each is a linear map between dense arrays, whose transpose is another of them.
 *
 * One is launched, and later lands. In reverse, its landing launches the transpose, and its launch lands that. Ranks may
 * wait in different orders, so the models land those of a communicator in the order of their launches. That is safe, since
 * any collective may wait for all ranks. */
#pragma once
#include "transfers.h"

/* A pattern and its transpose differ in the last bit. */
enum pattern {
  BROADCAST, REDUCE, GATHER, SCATTER, ALL_GATHER, REDUCE_SCATTER, SCAN, SCAN_BACK, EXSCAN, EXSCAN_BACK, ALL_REDUCE, ALL_TO_ALL
};

/* A side has a part for each rank, one part, or none. Derivatives go as doubles, on the channel. */
struct exchange {
  long channel, pattern, root, type;
  long is_blocking, is_even, is_derivative;
  struct { long parts, total; } in, out;
};
#define EXCHANGE ((const struct exchange *)words)

HELPER bool goes_back(long pattern) { return pattern == SCAN_BACK || pattern == EXSCAN_BACK; }

/* Fills in the count of leaves of each part, and then their offsets. */
static int *lay_out(int *to, long parts, const int *reals, struct format format) {
  for (long i = 0; i < parts; i++) to[i] = reals[i] / format.reals_a_leaf, to[parts + i] = i ? to[parts + i - 1] + to[i - 1] : 0;
  return to;
}

static void launch(const long *words, const int *in_counts, const int *out_counts, const double *reals) {
  const struct exchange x = *EXCHANGE;
  struct channel *channel = (struct channel *)x.channel;
  struct pending *p = zeroed(1, sizeof *p);
  /* Even empty buffers must not coincide. */
  long room = x.out.total * (goes_back(x.pattern) ? channel->size : 1) + 1;
  *p = (struct pending){.channel = channel, .way = COLLECT, .request = REQUEST_NULL};
  p->format = ({ LOCKED; format_of(x.is_derivative ? DOUBLE : TO_C(Type, x.type)); });
  p->data = new_letter((struct head){0}, room + x.in.total + x.in.parts + x.out.parts + 1);

  double *out = p->data->reals, *in = x.pattern == BROADCAST ? out : out + room;
  int *from = lay_out((int *)(out + room + x.in.total), x.in.parts, in_counts, p->format);
  int *to = lay_out(from + 2 * x.in.parts, x.out.parts, out_counts, p->format);
  const int *from_at = from + x.in.parts, *to_at = to + x.out.parts, given = x.in.parts ? *from : 0, taken = x.out.parts ? *to : 0;
  const Handle leaf = p->format.leaf, comm = x.is_derivative ? channel->own : channel->program;
  narrow(p->format, x.in.total, reals, in);
#define RUN(c, small, ...) (x.is_blocking ? MPI_##c(__VA_ARGS__, comm) : MPI_I##small(__VA_ARGS__, comm, &p->request))
  switch (x.pattern) {
  case BROADCAST: RUN(Bcast, bcast, out, taken, leaf, x.root); break;
  case REDUCE: RUN(Reduce, reduce, in, out, given, leaf, SUM, x.root); break;
  case ALL_REDUCE: RUN(Allreduce, allreduce, in, out, given, leaf, SUM); break;
  case SCAN: RUN(Scan, scan, in, out, given, leaf, SUM); break;
  case EXSCAN: RUN(Exscan, exscan, in, out, given, leaf, SUM); break;
  case SCAN_BACK: case EXSCAN_BACK: RUN(Allgather, allgather, in, given, leaf, out, given, leaf); break;
  case GATHER:
    x.is_even ? RUN(Gather, gather, in, given, leaf, out, taken, leaf, x.root)
              : RUN(Gatherv, gatherv, in, given, leaf, out, to, to_at, leaf, x.root);
    break;
  case SCATTER:
    x.is_even ? RUN(Scatter, scatter, in, given, leaf, out, taken, leaf, x.root)
              : RUN(Scatterv, scatterv, in, from, from_at, leaf, out, taken, leaf, x.root);
    break;
  case ALL_GATHER:
    x.is_even ? RUN(Allgather, allgather, in, given, leaf, out, taken, leaf)
              : RUN(Allgatherv, allgatherv, in, given, leaf, out, to, to_at, leaf);
    break;
  case REDUCE_SCATTER:
    x.is_even ? RUN(Reduce_scatter_block, reduce_scatter_block, in, out, taken, leaf, SUM)
              : RUN(Reduce_scatter, reduce_scatter, in, out, from, leaf, SUM);
    break;
  case ALL_TO_ALL:
    x.is_even ? RUN(Alltoall, alltoall, in, given, leaf, out, taken, leaf)
              : RUN(Alltoallv, alltoallv, in, from, from_at, leaf, out, to, to_at, leaf);
  }
  LOCKED;
  APPEND(channel->flights, p);
}

static void land(const long *words, const int *in_counts, const int *out_counts, double *reals) {
  const struct exchange x = *EXCHANGE;
  struct channel *channel = (struct channel *)x.channel;
  LOCKED;
  struct pending *p = channel->flights.first;
  await(p), UNLINK(channel->flights, &channel->flights.first);
  if (goes_back(x.pattern) || (x.pattern == EXSCAN && !channel->rank)) memset(reals, 0, x.out.total * sizeof *reals);
  else widen(p->format, x.out.total, p->data->reals, reals);
  for (long rank = channel->size - 1; goes_back(x.pattern) && rank >= channel->rank + (x.pattern == EXSCAN_BACK); rank--)
    for (long i = 0; i < x.out.total; i++) reals[i] += p->data->reals[rank * x.out.total + i];
  free(p->data), free(p);
}

#define DESCRIBED const long *words, const int *in_counts, const int *out_counts
static void launch_varying(DESCRIBED, const double *reals), land_varying(DESCRIBED, double *reals);

HELPER struct exchange of_tangents(struct exchange x) { return x.is_derivative = true, x; }

HELPER struct exchange transposed(struct exchange x) {
  struct exchange back = of_tangents(x);
  return back.pattern = x.pattern < ALL_REDUCE ? x.pattern ^ 1 : x.pattern, back.in = x.out, back.out = x.in, back;
}

static void launch_forward(DESCRIBED, const double *reals, double *shadow) {
  struct exchange tangents = of_tangents(*EXCHANGE);
  launch_varying(words, in_counts, out_counts, reals), launch_varying((long *)&tangents, in_counts, out_counts, shadow);
}

static void land_forward(DESCRIBED, double *reals, double *shadow) {
  struct exchange tangents = of_tangents(*EXCHANGE);
  land_varying(words, in_counts, out_counts, reals), land_varying((long *)&tangents, in_counts, out_counts, shadow);
}

static void land_reverse(DESCRIBED, double *reals, double *shadow) {
  struct exchange back = transposed(*EXCHANGE);
  launch_varying((long *)&back, out_counts, in_counts, shadow);
}

static void launch_reverse(DESCRIBED, const double *reals, double *shadow) {
  struct exchange back = transposed(*EXCHANGE);
  double *adjoints = unset_block(back.out.total * sizeof *adjoints);
  land_varying((long *)&back, out_counts, in_counts, adjoints);
  for (long i = 0; i < back.out.total; i++) shadow[i] += adjoints[i];
  free(adjoints);
}

#define DESCRIPTION WORDS_IN(EXCHANGE), AD_CONST(in_counts, EXCHANGE->in.parts), AD_CONST(out_counts, EXCHANGE->out.parts)

static void launch_varying(DESCRIBED, const double *reals) {
  ad_apply(launch, launch_forward, launch_reverse, DESCRIPTION, REMOTE(__AD_READS, reals, EXCHANGE->in.total));
}

static void land_varying(DESCRIBED, double *reals) {
  ad_apply(land, land_forward, land_reverse, DESCRIPTION, REMOTE(__AD_WRITES, reals, EXCHANGE->out.total));
}
