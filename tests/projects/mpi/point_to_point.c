// Transfers whose adjoints could be mismatched: equal tags, waits out of order, wildcards, and short messages.
#include "judge.h"
#include <unistd.h>

// Messages with one tag, waited for in an order that differs between the ends. One is constant, and one of integers.
static double crossed_waits(const double *x) {
  double y[N] = {0}, constant[2] = {1, 2};
  int sent = rank, received;
  MPI_Request requests[8];
  MPI_Irecv(y, 4, MPI_DOUBLE, left, 0, WORLD, requests);
  MPI_Irecv(y + 4, 6, MPI_DOUBLE, left, 0, WORLD, requests + 1);
  MPI_Irecv(y + 10, 2, MPI_DOUBLE, left, 0, WORLD, requests + 2);
  MPI_Irecv(&received, 1, MPI_INT, left, 0, WORLD, requests + 3);
  MPI_Isend(x, 4, MPI_DOUBLE, right, 0, WORLD, requests + 4);
  MPI_Issend(x + 2, 4, MPI_DOUBLE, right, 0, WORLD, requests + 5);
  MPI_Isend(constant, 2, MPI_DOUBLE, right, 0, WORLD, requests + 6);
  MPI_Isend(&sent, 1, MPI_INT, right, 0, WORLD, requests + 7);
  y[9] = x[9];
  MPI_Status status;
  MPI_Wait(requests + 1, &status);
  int count, index, is_done = 0;
  MPI_Get_count(&status, MPI_DOUBLE, &count);
  while (!is_done) MPI_Test(requests + 2, &is_done, MPI_STATUS_IGNORE);
  MPI_Waitany(8, requests, &index, MPI_STATUS_IGNORE);
  MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
  return score(y, N) * (count == 4 && status.MPI_SOURCE == left && received == left ? 1 : NAN);
}

// A worker is in its reverse sweep, sending adjoints, while the master still receives from anyone.
static double master_and_workers(const double *x) {
  double y[N], sum = 0;
  MPI_Status status;
  if (rank) {
    MPI_Recv(y, N, MPI_DOUBLE, 0, MPI_ANY_TAG, WORLD, &status);
    for (volatile int delay = 0; delay < 1000000 * rank;) delay = delay + 1;
    MPI_Send(x, rank, MPI_DOUBLE, 0, status.MPI_TAG, WORLD);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, WORLD);
    return score(y, N);
  }
  for (int worker = 1; worker < size; worker++) MPI_Send(x, N, MPI_DOUBLE, worker, 10 * worker, WORLD);
  for (int k = 0, count; k < 2 * (size - 1); k++) {
    MPI_Request request;
    MPI_Irecv(y, MOST_RANKS, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_DOUBLE, &count);
    sum += score(y, count) * status.MPI_TAG * status.MPI_SOURCE;
  }
  return sum;
}

// Too long to be buffered, into memory that is not marked, along a line whose ends have no neighbour.
static double *workspace;
static double long_halos(const double *x) {
  enum { LONG = 20000 };
  for (int i = 0; i < 2 * LONG; i++) workspace[i] = x[i % N] * x[0];
  MPI_Sendrecv(workspace, LONG, MPI_DOUBLE, rank + 1 < size ? right : MPI_PROC_NULL, 1, workspace + LONG, LONG, MPI_DOUBLE,
               rank ? left : MPI_PROC_NULL, 1, WORLD, MPI_STATUS_IGNORE);
  MPI_Sendrecv_replace(workspace, 2 * LONG, MPI_DOUBLE, left, 2, MPI_ANY_SOURCE, 2, WORLD, MPI_STATUS_IGNORE);
  return score(workspace + LONG - 5, 10);
}

// A column of a matrix, complex floats and an integer, through a function that takes the type.
static MPI_Datatype column;
NOINLINE static void shift(const void *from, int count, MPI_Datatype type, void *to, int room, MPI_Datatype room_type) {
  MPI_Sendrecv(from, count, type, right, 3, to, room, room_type, left, 3, WORLD, MPI_STATUS_IGNORE);
}
static double other_types(const double *x) {
  double y[N] = {0};
  float narrow[2] = {x[0], x[1]}, arrived[2];
  int count = 3, counted;
  shift(&count, 1, MPI_INT, &counted, 1, MPI_INT);
  shift(x + 1, 1, column, y, counted, MPI_DOUBLE);
  shift(y, 3, MPI_DOUBLE, y + 3, 1, column);
  shift(narrow, 1, MPI_C_FLOAT_COMPLEX, arrived, 1, MPI_C_FLOAT_COMPLEX);
  return score(y, N) + arrived[0] * arrived[1];
}

// Equal values with different slopes, under one tag on two communicators, and completed in the opposite order.
static MPI_Comm twin;
static double equal_values(const double *x) {
  double zeros[4], y[4];
  MPI_Request requests[8];
  for (int i = 0; i < 4; i++) {
    zeros[i] = x[i] - sin(3 * i + 1.7 * rank + 1);
    MPI_Isend(zeros + i, 1, MPI_DOUBLE, right, 0, i < 2 ? WORLD : twin, requests + i);
    MPI_Irecv(y + i, 1, MPI_DOUBLE, i % 2 ? left : MPI_ANY_SOURCE, 0, i < 2 ? twin : WORLD, requests + 4 + i);
  }
  for (int i = 7; i >= 0; i--) MPI_Wait(requests + i, MPI_STATUS_IGNORE);
  return score(y, 4);
}

// A receive with both wildcards is posted before a longer message is sent.
static double wildcard_before_long_send(const double *x) {
  double y[N] = {0};
  MPI_Request request;
  if (size < 3) return 0;
  if (rank == 0) {
    MPI_Irecv(y, 1, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, twin, &request);
    MPI_Send(x, N, MPI_DOUBLE, 1, 0, twin);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  if (rank == 1) MPI_Recv(y, N, MPI_DOUBLE, 0, 0, twin, MPI_STATUS_IGNORE);
  if (rank == 2) usleep(20000), MPI_Send(x, 1, MPI_DOUBLE, 0, 7, twin);
  return score(y, N);
}

static void judge_all(const double *x) {
  workspace = malloc(40000 * sizeof *workspace);
  MPI_Type_vector(3, 1, 4, MPI_DOUBLE, &column), MPI_Type_commit(&column);
  JUDGE(crossed_waits, 1e-8);
  JUDGE(master_and_workers, 1e-8);
  JUDGE(long_halos, 1e-8);
  JUDGE(other_types, 1e-4);
  MPI_Comm_split(WORLD, 0, rank, &twin);
  JUDGE(equal_values, 1e-8);
  JUDGE(wildcard_before_long_send, 1e-8);
  MPI_Type_free(&column), MPI_Comm_free(&twin);
}
