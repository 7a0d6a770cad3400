// Each collective, blocking or not, apart and in place, with a root that is not rank 0 and parts that are uneven and out of order.
#include "judge.h"

static int is_blocking, is_in_place, counts[MOST_RANKS], places[MOST_RANKS], root;
#define UNLESS_IN_PLACE(buffer, where) (is_in_place && (where) ? MPI_IN_PLACE : (void *)(buffer))
#define CALL(blocking, other, ...)                                                      \
  do {                                                                                  \
    MPI_Request request;                                                                \
    if (is_blocking) MPI_##blocking(__VA_ARGS__);                                       \
    else MPI_I##other(__VA_ARGS__, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);    \
  } while (0)
#define SQUARES(y) \
  double y[N];     \
  for (int i = 0; i < N; i++) y[i] = x[i] * x[(i + 1) % N]

static double reductions(const double *x) {
  SQUARES(y);
  long ranks = 1;
  CALL(Allreduce, allreduce, MPI_IN_PLACE, &ranks, 1, MPI_LONG, MPI_SUM, WORLD);
  CALL(Bcast, bcast, y, 2, MPI_DOUBLE, root, WORLD);
  for (int k = 0; k < 3; k++) {
    MPI_Op op = k == 0 ? MPI_SUM : k == 1 ? MPI_MIN : MPI_MAX;
    CALL(Reduce, reduce, UNLESS_IN_PLACE(rank == root || !is_in_place ? x : y + 2 * k, rank == root), y + 2 * k, 2, MPI_DOUBLE, op, root, WORLD);
    CALL(Allreduce, allreduce, UNLESS_IN_PLACE(x + 3, 1), y + 6 + 2 * k, 2, MPI_DOUBLE, op, WORLD);
    CALL(Barrier, barrier, WORLD);
  }
  return score(y, N) / ranks;
}

static double gathers(const double *x) {
  SQUARES(y);
  CALL(Gather, gather, UNLESS_IN_PLACE(x, rank == root), 2, MPI_DOUBLE, rank == root ? y : NULL, 2, MPI_DOUBLE, root, WORLD);
  double sum = score(y, N);
  CALL(Gatherv, gatherv, UNLESS_IN_PLACE(x, rank == root), counts[rank], MPI_DOUBLE, y, counts, places, MPI_DOUBLE, root, WORLD);
  sum += score(y, N);
  CALL(Allgatherv, allgatherv, UNLESS_IN_PLACE(x, 1), counts[rank], MPI_DOUBLE, y, counts, places, MPI_DOUBLE, WORLD);
  sum += score(y, N);
  CALL(Allgather, allgather, UNLESS_IN_PLACE(x, 1), 3, MPI_DOUBLE, y, 3, MPI_DOUBLE, WORLD);
  return sum + score(y, N);
}

static double scatters(const double *x) {
  SQUARES(y);
  CALL(Scatter, scatter, x, 2, MPI_DOUBLE, UNLESS_IN_PLACE(y, rank == root), 2, MPI_DOUBLE, root, WORLD);
  CALL(Scatterv, scatterv, x, counts, places, MPI_DOUBLE, UNLESS_IN_PLACE(y + 2, rank == root), counts[rank], MPI_DOUBLE, root, WORLD);
  double sum = score(y, N);
  CALL(Alltoall, alltoall, UNLESS_IN_PLACE(x, 1), 2, MPI_DOUBLE, y, 2, MPI_DOUBLE, WORLD);
  sum += score(y, N);
  int sent[MOST_RANKS], received[MOST_RANKS];
  for (int other = 0; other < size; other++)
    received[other] = (rank + (is_in_place ? 1 : 2) * other) % 3, sent[other] = (other + (is_in_place ? 1 : 2) * rank) % 3;
  CALL(Alltoallv, alltoallv, UNLESS_IN_PLACE(x, 1), sent, places, MPI_DOUBLE, y, received, places, MPI_DOUBLE, WORLD);
  return sum + score(y, N);
}

static double scans(const double *x) {
  double sum = 0;
  for (int k = 0; k < 3; k++) {
    SQUARES(y);
    MPI_Op op = k == 0 ? MPI_SUM : k == 1 ? MPI_MIN : MPI_MAX;
    CALL(Scan, scan, UNLESS_IN_PLACE(x, 1), y, 3, MPI_DOUBLE, op, WORLD);
    CALL(Exscan, exscan, UNLESS_IN_PLACE(x + 3, 1), y + 3, 3, MPI_DOUBLE, op, WORLD);
    sum += score(y, rank ? 6 : 3);
    for (int i = 0; i < N; i++) y[i] = sin(x[i]);
    CALL(Reduce_scatter, reduce_scatter, UNLESS_IN_PLACE(x, 1), y, counts, MPI_DOUBLE, op, WORLD);
    sum += score(y, counts[rank]);
    for (int i = 0; i < N; i++) y[i] = 2 * x[i];
    CALL(Reduce_scatter_block, reduce_scatter_block, UNLESS_IN_PLACE(x, 1), y, 2, MPI_DOUBLE, op, WORLD);
    sum += score(y, 2);
  }
  return sum;
}

// The ranks wait in different orders, around a collective that blocks and a message that would deadlock if these did.
static double overlapping(const double *x) {
  SQUARES(y);
  MPI_Request requests[2];
  if (rank == 1) MPI_Recv(y + 9, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Iallreduce(x, y, 2, MPI_DOUBLE, MPI_SUM, WORLD, requests);
  MPI_Ibcast(y + 2, 5, MPI_DOUBLE, root, WORLD, requests + 1);
  if (rank == 0 && size > 1) MPI_Send(x, 1, MPI_DOUBLE, 1, 0, WORLD);
  for (int is_done = rank % 2; !is_done;) MPI_Test(requests + 1, &is_done, MPI_STATUS_IGNORE);
  MPI_Allreduce(x + 4, y + 7, 1, MPI_DOUBLE, MPI_MAX, WORLD);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  return score(y, N);
}

static void judge_all(const double *x) {
  root = size - 1;
  for (int i = 0; i < size; i++) counts[i] = (i + 2) % 4, places[i] = 3 * (size - 1 - i);
  JUDGE(overlapping, 1e-8);
  for (int kind = 0; kind < 4; kind++) {
    is_in_place = kind % 2, is_blocking = kind / 2;
    JUDGE(scans, 1e-8);
    JUDGE(reductions, 1e-8);
    JUDGE(gathers, 1e-8);
    JUDGE(scatters, 1e-8);
  }
}
