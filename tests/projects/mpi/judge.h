// Judges a function of N reals on each rank, whose results add up over the ranks, against differences of that total.
#include "../../case.h"
#include <mpi.h>

enum { N = 12, MOST_RANKS = 4 };
#define WORLD MPI_COMM_WORLD
static int rank, size, left, right;
static double direction[N];

// Depends on each element in its own way, on each rank.
static double score(const double *y, int count) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += sin(y[i] + i + 2 * rank);
  return sum;
}

static double total(double part) {
  MPI_Allreduce(MPI_IN_PLACE, &part, 1, MPI_DOUBLE, MPI_SUM, WORLD);
  return part;
}

static double along_direction(const double *dx) {
  double slope = 0;
  for (int i = 0; i < N; i++) slope += dx[i] * direction[i];
  return slope;
}

static double by_differences(double f(const double *), const double *x) {
  const double h = 1.0 / 512, steps[] = {h, -h, 2 * h, -2 * h}, weights[] = {8, -8, -1, 1};
  double sum = 0, moved[N];
  for (int k = 0; k < 4; k++) {
    for (int i = 0; i < N; i++) moved[i] = x[i] + steps[k] * direction[i];
    sum += weights[k] * f(moved);
  }
  return total(sum / (12 * h));
}

#define JUDGE(f, tolerance)                                                                        \
  do {                                                                                             \
    double dx[N] = {0}, slope = by_differences(f, x);                                              \
    expect(#f, "value", total(__ad_reverse(f, AD_WRT(x, dx))), total(f(x)), tolerance);            \
    expect(#f, "reverse", total(along_direction(dx)), slope, tolerance);                           \
    expect(#f, "forward", total(__ad_forward(f, AD_WRT(x, direction))), slope, tolerance);         \
  } while (0)

static void judge_all(const double *x);

int main(void) {
  double x[N];
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
  MPI_Comm_rank(WORLD, &rank), MPI_Comm_size(WORLD, &size);
  left = (rank + size - 1) % size, right = (rank + 1) % size;
  for (int i = 0; i < N; i++) x[i] = sin(3 * i + 1.7 * rank + 1), direction[i] = cos(5 * i + 7 * rank);
  judge_all(x);
  MPI_Finalize();
  return failures != 0;
}
