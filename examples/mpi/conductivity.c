/* Finds how the conductivity of a rod depends on place and temperature, from its temperatures after 600 steps.
 * Each rank holds a stretch of the rod, and exchanges one cell with each neighbour in each step. */
#include <ad.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 96, STEPS = 600, UNKNOWNS = 3 };
static int rank, ranks, first, count;

static void exchange_halos(double *u) {
  int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
  MPI_Request requests[4];
  MPI_Irecv(u, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, requests);
  MPI_Irecv(u + count + 1, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, requests + 1);
  MPI_Isend(u + 1, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, requests + 2);
  MPI_Isend(u + count, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, requests + 3);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

/* u has room for the halos. Only rank 0's material counts. */
static void simulate(const double *material, double *u) {
  double k[UNKNOWNS], *flux = malloc((count + 1) * sizeof *flux);
  memcpy(k, material, sizeof k);
  MPI_Bcast(k, UNKNOWNS, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  u[0] = u[count + 1] = 0;
  for (int i = 1; i <= count; i++) u[i] = 2 * sin(3 * M_PI * (first + i) / (CELLS + 1));
  for (int t = 0; t < STEPS; t++) {
    exchange_halos(u);
    for (int i = 0; i <= count; i++) {
      double place = 2.0 * (first + i) / CELLS - 1, temperature = (u[i] + u[i + 1]) / 2;
      flux[i] = 0.1 * exp(k[0] + k[1] * place + k[2] * temperature) * (u[i + 1] - u[i]);
    }
    for (int i = 1; i <= count; i++) u[i] += flux[i] - flux[i - 1];
  }
  free(flux);
}

/* Every rank gets the whole misfit, and the seeds of all ranks add up. So each returns its share. */
static double share_of_misfit(const double *material, const double *observed) {
  double *u = malloc((count + 2) * sizeof *u), misfit = 0;
  simulate(material, u);
  for (int i = 1; i <= count; i++) misfit += (u[i] - observed[i]) * (u[i] - observed[i]);
  free(u);
  MPI_Allreduce(MPI_IN_PLACE, &misfit, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return misfit / ranks;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank), MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  first = rank * CELLS / ranks, count = (rank + 1) * CELLS / ranks - first;
  double observed[CELLS + 2], material[UNKNOWNS] = {0}, before[UNKNOWNS], old[UNKNOWNS] = {0}, rate = 0.01;
  simulate((double[]){0.3, -0.4, 0.2}, observed);

  /* Gradient descent with the steps of Barzilai and Borwein. */
  for (int round = 0; round < 25; round++) {
    double gradient[UNKNOWNS] = {0}, moved = 0, turned = 0;
    double misfit = ranks * __ad_reverse(share_of_misfit, AD_WRT(material, gradient), observed);
    if (rank > 0) continue;
    if (round == 0) printf("misfit %.9f, gradient %.9f %.9f %.9f\n", misfit, gradient[0], gradient[1], gradient[2]);
    for (int i = 0; round > 0 && i < UNKNOWNS; i++)
      moved += (material[i] - before[i]) * (gradient[i] - old[i]), turned += pow(gradient[i] - old[i], 2);
    if (moved > 0) rate = moved / turned;
    for (int i = 0; i < UNKNOWNS; i++) before[i] = material[i], old[i] = gradient[i], material[i] -= rate * gradient[i];
  }
  if (rank == 0) printf("material %.3f %.3f %.3f\n", material[0], material[1], material[2]);
  return MPI_Finalize();
}
