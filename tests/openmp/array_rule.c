// A reverse rule adds to its inputs' adjoints as if it were alone, while other threads run it on the same matrix.
// flags: -fopenmp
// opt: -O2
#include "threads.h"

enum { N = 512, COLUMNS = 64 };

// y[i * COLUMNS] += a[i] * x[0], for a column that lies between those of other threads.
static NOINLINE void scale(const double *a, const double *x, double *y) {
  for (int i = 0; i < N; i++) y[i * COLUMNS] += ad_stop(a[i] * x[0]);
}

static void forward(const double *a, const double *da, const double *x, const double *dx, double *y, double *dy) {
  scale(da, x, dy), scale(a, dx, dy), scale(a, x, y);
}

static void reverse(const double *a, double *da, const double *x, double *dx, const double *y, double *dy) {
  (void)y;
  for (int i = 0; i < N; i++) da[i] += dy[i * COLUMNS] * x[0], dx[0] += dy[i * COLUMNS] * a[i];
}

static void rule(const double *a, const double *x, double *y) {
  ad_apply(scale, forward, reverse, AD_IN(a, N), AD_IN(x, 1), AD_INOUT(y, (N - 1) * COLUMNS + 1));
}
AD_RULE(scale, rule);

static double *unmarked;

static double f(const double *x) {
  double a[N], sum = 0;
  memset(unmarked, 0, N * COLUMNS * sizeof *unmarked);
  for (int i = 0; i < N; i++) a[i] = x[i % 3] * i / N;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
  for (int column = 0; column < COLUMNS; column++) {
    scale(a, x + column % 3, unmarked + column);
    for (int i = 0; i < N; i++) sum += unmarked[i * COLUMNS + column] * unmarked[i * COLUMNS + column];
  }
  return sum / (N * COLUMNS);
}
REQUESTS(f)

int main(void) {
  unmarked = malloc(N * COLUMNS * sizeof *unmarked);
  CHECK_THREADS(f, 3, AT(0.5, 1.25, -0.75));
  return failures != 0;
}
