// Each collective, apart and in place, with a root that is not rank 0 and parts that are uneven and out of order.
#include "judge.h"

static int is_in_place, counts[MOST_RANKS], places[MOST_RANKS], root;
#define UNLESS_IN_PLACE(buffer, where) (is_in_place && (where) ? MPI_IN_PLACE : (void *)(buffer))
#define SQUARES(y) \
  double y[N];     \
  for (int i = 0; i < N; i++) y[i] = x[i] * x[(i + 1) % N]

static double reductions(const double *x) {
  SQUARES(y);
  long ranks = 1;
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_LONG, MPI_SUM, WORLD);
  MPI_Bcast(y, 2, MPI_DOUBLE, root, WORLD);
  for (int k = 0; k < 3; k++) {
    MPI_Op op = k == 0 ? MPI_SUM : k == 1 ? MPI_MIN : MPI_MAX;
    MPI_Reduce(UNLESS_IN_PLACE(rank == root || !is_in_place ? x : y + 2 * k, rank == root), y + 2 * k, 2, MPI_DOUBLE, op, root, WORLD);
    MPI_Allreduce(UNLESS_IN_PLACE(x + 3, 1), y + 6 + 2 * k, 2, MPI_DOUBLE, op, WORLD);
    MPI_Barrier(WORLD);
  }
  return score(y, N) / ranks;
}

static double gathers(const double *x) {
  SQUARES(y);
  MPI_Gather(UNLESS_IN_PLACE(x, rank == root), 2, MPI_DOUBLE, rank == root ? y : NULL, 2, MPI_DOUBLE, root, WORLD);
  double sum = score(y, N);
  MPI_Gatherv(UNLESS_IN_PLACE(x, rank == root), counts[rank], MPI_DOUBLE, y, counts, places, MPI_DOUBLE, root, WORLD);
  sum += score(y, N);
  MPI_Allgatherv(UNLESS_IN_PLACE(x, 1), counts[rank], MPI_DOUBLE, y, counts, places, MPI_DOUBLE, WORLD);
  sum += score(y, N);
  MPI_Allgather(UNLESS_IN_PLACE(x, 1), 3, MPI_DOUBLE, y, 3, MPI_DOUBLE, WORLD);
  return sum + score(y, N);
}

static double scatters(const double *x) {
  SQUARES(y);
  MPI_Scatter(x, 2, MPI_DOUBLE, UNLESS_IN_PLACE(y, rank == root), 2, MPI_DOUBLE, root, WORLD);
  MPI_Scatterv(x, counts, places, MPI_DOUBLE, UNLESS_IN_PLACE(y + 2, rank == root), counts[rank], MPI_DOUBLE, root, WORLD);
  double sum = score(y, N);
  MPI_Alltoall(UNLESS_IN_PLACE(x, 1), 2, MPI_DOUBLE, y, 2, MPI_DOUBLE, WORLD);
  sum += score(y, N);
  int sent[MOST_RANKS], received[MOST_RANKS];
  for (int other = 0; other < size; other++)
    received[other] = (rank + (is_in_place ? 1 : 2) * other) % 3, sent[other] = (other + (is_in_place ? 1 : 2) * rank) % 3;
  MPI_Alltoallv(UNLESS_IN_PLACE(x, 1), sent, places, MPI_DOUBLE, y, received, places, MPI_DOUBLE, WORLD);
  return sum + score(y, N);
}

static void judge_all(const double *x) {
  root = size - 1;
  for (int i = 0; i < size; i++) counts[i] = (i + 2) % 4, places[i] = 3 * (size - 1 - i);
  for (is_in_place = 0; is_in_place < 2; is_in_place++) {
    JUDGE(reductions, 1e-8);
    JUDGE(gathers, 1e-8);
    JUDGE(scatters, 1e-8);
  }
}
