/* Two ranks exchange the strided faces of an array, with nothing else to do. Times that alone, and with its gradient. */
#include <ad.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 50, ROUNDS = 40 };
static int other;

static double exchange(double *u, MPI_Datatype face, int width, int depth) {
  for (int step = 0; step < STEPS; step++) {
    MPI_Request requests[4];
    MPI_Irecv(u, 1, face, other, 0, MPI_COMM_WORLD, requests);
    MPI_Irecv(u + width - depth, 1, face, other, 1, MPI_COMM_WORLD, requests + 1);
    MPI_Isend(u + width - 2 * depth, 1, face, other, 0, MPI_COMM_WORLD, requests + 2);
    MPI_Isend(u + depth, 1, face, other, 1, MPI_COMM_WORLD, requests + 3);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
  }
  return 3 * u[0];
}

/* The array has `rows` of `width`, and the halos are `depth` deep. Returns whether the gradient is wrong. */
static int measure(const char *name, int rows, int width, int depth) {
  double *u = calloc((long)rows * width, sizeof *u), *du = calloc((long)rows * width, sizeof *du), best[] = {INFINITY, INFINITY};
  MPI_Datatype face;
  MPI_Type_vector(rows, depth, width, MPI_DOUBLE, &face), MPI_Type_commit(&face);
  for (int turn = 0; turn < 2 * ROUNDS; turn++) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    turn % 2 ? __ad_reverse(exchange, AD_WRT(u, du), face, width, depth) : exchange(u, face, width, depth);
    best[turn % 2] = fmin(best[turn % 2], (MPI_Wtime() - start) / STEPS);
  }
  if (other) printf("%-28s exchange %7.1f us, value and gradient %7.1f us, ratio %.2f\n", name, 1e6 * best[0], 1e6 * best[1], best[1] / best[0]);
  int is_wrong = du[width - 2 * depth] != 3 * ROUNDS;
  MPI_Type_free(&face), free(u), free(du);
  return is_wrong;
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &other), other = 1 - other;
  int wrong = measure("columns of 2000 x 2000", 2000, 2000, 1) + measure("the same, two deep", 2000, 2000, 2) +
              measure("columns of 250 x 250", 250, 250, 1) + measure("faces of 100 x 100 x 100", 10000, 100, 1);
  return MPI_Finalize(), wrong;
}
