/* Counts messages through MPI's profiling interface. Derivatives have a communicator of their own. */
#include <mpi.h>
#include <stdio.h>

static long sent[2];

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request *request) {
  sent[comm != MPI_COMM_WORLD] += to != MPI_PROC_NULL;
  return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

int MPI_Finalize(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(MPI_IN_PLACE, sent, 2, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%ld messages of the program, %ld of its derivatives\n", sent[0], sent[1]);
  return PMPI_Finalize();
}
