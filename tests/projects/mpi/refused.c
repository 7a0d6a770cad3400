// Each argument of the program is something that would lose a derivative.
#include <ad.h>
#include <mpi.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
static MPI_Request request, unused;
static MPI_Datatype absolute;
static MPI_Win window;
static double received, *memory;
static char bytes[8];

static double f(double x, int step) {
  double y = x;
#ifdef UNKNOWN
  MPI_Neighbor_allgather(&x, 1, MPI_DOUBLE, &y, 1, MPI_DOUBLE, WORLD);
#endif
  if (step == 1) MPI_Allreduce(&x, &y, 1, MPI_DOUBLE, MPI_PROD, WORLD);
  if (step == 2) MPI_Bcast(&y, sizeof y, MPI_BYTE, 0, WORLD);
  if (step == 3) MPI_Irecv(&received, 1, MPI_DOUBLE, 0, 0, WORLD, &request);
  if (step == 4) MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, WORLD);
  if (step == 5) MPI_Get(&y, 1, MPI_DOUBLE, 0, 0, 1, MPI_DOUBLE, window);
  if (step == 6) *memory = x, MPI_Win_fence(0, window), y = *memory;
  if (step == 7) MPI_Recv(&y, 1, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
  if (step == 8) MPI_Send(&x, 1, MPI_DOUBLE, 0, 0, WORLD), MPI_Wait(&request, MPI_STATUS_IGNORE);
  return y;
}

int main(int count, char **words) {
  int step = atoi(words[1]);
  MPI_Aint address;
  MPI_Init(&count, &words);
  MPI_Get_address(&received, &address), MPI_Type_create_hindexed(1, (int[]){1}, &address, MPI_DOUBLE, &absolute), MPI_Type_commit(&absolute);
  MPI_Win_allocate_shared(sizeof *memory, sizeof *memory, MPI_INFO_NULL, WORLD, &memory, &window);
  if (step == 7) MPI_Isend(&received, 1, MPI_DOUBLE, 0, 0, WORLD, &unused);
  if (step == 8) MPI_Irecv(bytes, 1, MPI_DOUBLE, 0, 0, WORLD, &request);
  __ad_forward(f, AD_WRT(1.0, 1.0), step);
  return MPI_Finalize();
}
