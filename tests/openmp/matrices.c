// Each lane of vector mode has a context of its own in each thread, and a pattern is found on one thread.
// flags: -fopenmp
// opt: -O2
#include "threads.h"

enum { N = 20 };
static double *work;

static double chain(const double *x) {
  double sum = 0, scale = x[0];
#pragma omp parallel
  {
#pragma omp for
    for (int i = 1; i < N; i++) work[i] = x[i - 1] * x[i];
#pragma omp for
    for (int i = 1; i < N; i++) {
#pragma omp atomic
      sum += work[N - i] * scale;
    }
  }
  return sum;
}

// The Hessian of x[0] * sum of x[i - 1] * x[i].
static double entry(const double *x, int row, int column) {
  double sum = 0;
  for (int i = 1; i < N; i++)
    for (int a = 0, at[3] = {0, i - 1, i}; a < 3; a++)
      for (int b = 0; b < 3; b++) sum += a != b && at[a] == row && at[b] == column ? x[at[3 - a - b]] : 0;
  return sum;
}

static void squares(const double *x, double *y) {
#pragma omp parallel for
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < N; j++) y[i] += (i + 1) * x[j] * x[j];
}

int main(void) {
  double x[N], dense[N * N];
  work = malloc(N * sizeof *work);
  for (int i = 0; i < N; i++) x[i] = 1 + 0.1 * i;
  for (int threads = 1; threads <= 4; threads++) {
    omp_set_num_threads(threads);
    struct ad_sparse sparse = {0};
    __ad_sparse_hessian(&sparse, chain, AD_IN(x, N));
    double total = 0, y[2] = {0};
    for (int row = 0; row < N; row++) {
      for (int at = sparse.row_start[row]; at < sparse.row_start[row + 1]; at++)
        EXPECT(sparse.value[at], entry(x, row, sparse.column[at])), total += sparse.value[at];
      for (int column = 0; column < N; column++) total -= entry(x, row, column);
    }
    EXPECT(total, 0);
    ad_sparse_free(&sparse);
    __ad_jacobian(dense, squares, AD_IN(x, N), AD_OUT(y, 2));
    for (int j = 0; j < 2 * N; j++) EXPECT(dense[j], 2 * (j / N + 1) * x[j % N]);
  }
  return failures != 0;
}
