// Second derivatives through a transfer and two reductions.
#include "judge.h"

static double f(const double *x) {
  double y[N], product = x[0] * x[1];
  MPI_Request request;
  MPI_Irecv(y, N - 1, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, &request);
  MPI_Send(x, N - 1, MPI_DOUBLE, right, 0, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Iscan(&product, y + N - 1, 1, MPI_DOUBLE, MPI_SUM, WORLD, &request);
  MPI_Allreduce(MPI_IN_PLACE, y, 2, MPI_DOUBLE, MPI_SUM, WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return score(y, N) * x[2];
}

static double by_forward(const double *x) { return __ad_forward(f, AD_WRT(x, direction)); }

static double by_reverse(const double *x) {
  double dx[N] = {0};
  __ad_reverse(f, AD_WRT(x, dx));
  return along_direction(dx);
}

static void judge_all(const double *x) {
  JUDGE(by_forward, 1e-8);
  JUDGE(by_reverse, 1e-8);
}
