// Each value of CASE is something that would lose a derivative.
#include <ad.h>
#include <mpi.h>

static MPI_Request request;
static double received;

static double f(double x) {
  double y = x, step = ad_stop(x);
  if (CASE == 1) MPI_Scan(&x, &y, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (CASE == 2) MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (CASE == 3 && step == 1) MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_PROD, MPI_COMM_WORLD);
  if (CASE == 3 && step == 2) MPI_Bcast(&y, sizeof y, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (CASE == 3 && step == 3) MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
  return y;
}

int main(int count, char **words) {
  MPI_Init(&count, &words);
  __ad_forward(f, AD_WRT((double)count, 1.0));
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
