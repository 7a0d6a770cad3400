// Ranks whose states differ in size could afford different schedules, and must still run their steps together.
#include "judge.h"

static int source;

static double evolve(const double *x) {
  int n = 8 + 100 * rank, is_going = 1;
  double *u = malloc(n * sizeof *u), halo, mean;
  for (int i = 0; i < n; i++) u[i] = x[i % N];
  for (int t = 0; is_going; t++) {
    MPI_Sendrecv(u + n - 1, 1, MPI_DOUBLE, right, 0, &halo, 1, MPI_DOUBLE, source, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Allreduce(u, &mean, 1, MPI_DOUBLE, MPI_SUM, WORLD);
    for (int i = n - 1; i >= 0; i--) u[i] += 0.01 * sin((i ? u[i - 1] : halo) - u[i] + 0.1 * mean);
    is_going = t < 60 + rank;
    MPI_Allreduce(MPI_IN_PLACE, &is_going, 1, MPI_INT, MPI_LAND, WORLD);
  }
  double sum = score(u, n);
  free(u);
  return sum;
}

static void judge_all(const double *x) {
  source = getenv("ANY_SOURCE") ? MPI_ANY_SOURCE : left;
  JUDGE(evolve, 1e-8);
}
