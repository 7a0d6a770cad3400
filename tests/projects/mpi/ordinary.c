// The program's own traffic is as it would be without a derivative, whichever ranks make a request.
#include "judge.h"
#include <string.h>

static double squares_to_right(const double *x, int count) {
  static double y[20000];
  for (int i = 0; i < count; i++) y[i] = x[i % N] * x[i % N];
  MPI_Send(y, count, MPI_DOUBLE, right, 0, WORLD);
  return y[0];
}

static void expect_squares(const double *x, int count, MPI_Request *request, double *y) {
  MPI_Status status;
  MPI_Wait(request, &status), MPI_Get_count(&status, MPI_DOUBLE, &status.MPI_TAG);
  EXPECT(status.MPI_TAG, count);
  EXPECT(y[1], pow(sin(3 + 1.7 * left + 1), 2));
}

static void to_ordinary_code(const double *x, int is_reverse, int count) {
  static double y[20000];
  double dx[N] = {0};
  MPI_Request request;
  if (rank == 1 % size) MPI_Irecv(y, count, MPI_DOUBLE, 0, 0, WORLD, &request);
  if (rank == 0 && is_reverse) EXPECT((__ad_reverse(squares_to_right, AD_WRT(x, dx), count), dx[0]), 2 * x[0]);
  if (rank == 0 && !is_reverse) EXPECT(__ad_forward(squares_to_right, AD_WRT(x, direction), count), 2 * x[0] * direction[0]);
  if (rank == 1 % size) expect_squares(x, count, &request, y);
}

static double of_a_pair(const double *x, MPI_Comm comm) {
  double y[2] = {x[0] * x[0], x[1] * x[1]};
  if (rank == 0) return MPI_Send(y, 2, MPI_DOUBLE, 1, 0, comm), 0;
  MPI_Recv(y, 2, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);
  return 3 * y[0];
}

// Two ranks make a request, and a wildcard of one is pending throughout.
static void among_few(const double *x, MPI_Comm comm) {
  double dx[N] = {0};
  int order = 7;
  MPI_Request request;
  if (rank == 0) MPI_Irecv(&order, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &request);
  if (rank < 2) EXPECT((__ad_reverse(of_a_pair, AD_WRT(x, dx), comm), dx[0]), rank ? 0 : 6 * x[0]);
  if (rank == 1) MPI_Send(&rank, 1, MPI_INT, 0, 9, comm);
  if (rank == 0) EXPECT((MPI_Wait(&request, MPI_STATUS_IGNORE), order), 1);
}

static void sum_floats(const float *parts, float *sums) { MPI_Allreduce(parts, sums, N, MPI_FLOAT, MPI_SUM, WORLD); }

static void rounds_alike(const double *x) {
  float parts[N], plain[N], sums[N], ones[N], slopes[N];
  for (int i = 0; i < N; i++) parts[i] = rank ? 4e-8f + 1e-9f * i : 1, ones[i] = 1;
  sum_floats(parts, plain);
  __ad_forward(sum_floats, AD_WRT(parts, ones), AD_WRT(sums, slopes));
  EXPECT(memcmp(plain, sums, sizeof sums), 0);
  EXPECT(slopes[3], size);
}

// The handle of the first communicator may serve the second.
static double frees_its_communicator(const double *x) {
  MPI_Comm all, alone;
  double y[2] = {x[0] * x[0], x[1]};
  MPI_Comm_dup(WORLD, &all);
  MPI_Allreduce(MPI_IN_PLACE, y, 2, MPI_DOUBLE, MPI_SUM, all);
  MPI_Sendrecv_replace(y, 1, MPI_DOUBLE, right, 0, left, 0, all, MPI_STATUS_IGNORE);
  MPI_Comm_free(&all), MPI_Comm_split(WORLD, rank, 0, &alone);
  MPI_Allreduce(MPI_IN_PLACE, y, 2, MPI_DOUBLE, MPI_SUM, alone);
  MPI_Comm_free(&alone);
  return all == MPI_COMM_NULL ? score(y, 2) : NAN;
}

static MPI_Win counter;
static double counts_one_sidedly(const double *x) {
  int one = 1, before;
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, counter), MPI_Fetch_and_op(&one, &before, MPI_INT, 0, 0, MPI_SUM, counter), MPI_Win_unlock(0, counter);
  return before >= 0 ? x[0] * x[1] : 0;
}

static void judge_all(const double *x) {
  MPI_Comm line;
  int *count;
  MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
  to_ordinary_code(x, 0, 2), to_ordinary_code(x, 0, 20000);
  if (size > 1) among_few(x, WORLD), among_few(x, line);
  rounds_alike(x);
  JUDGE(frees_its_communicator, 1e-8);
  MPI_Win_allocate(sizeof *count, sizeof *count, MPI_INFO_NULL, WORLD, &count, &counter), *count = 0, MPI_Barrier(WORLD);
  JUDGE(counts_one_sidedly, 1e-8);
  MPI_Win_free(&counter);
  to_ordinary_code(x, 1, 2);
}
