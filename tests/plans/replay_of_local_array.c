// A replayed loop changes an array in the request's own frame, after code that tests for a second path to `x`.
// flags: --ad-memory=6K
// opt: -O0 -O1 -O2
#include "case.h"

static void sort_and_weigh(const double *restrict x, double *restrict sums, int n) {
  double sorted[6];
  memcpy(sorted, x, n * sizeof *x);
  for (int k = 1; k < n; k++) {
    double held = sorted[k];
    int gap = k;
    for (; gap > 0 && held < sorted[gap - 1]; gap--) sorted[gap] = sorted[gap - 1];
    sorted[gap] = held;
  }
  for (int k = 0; k < n; k++) sums[n] += (k + 1) * sorted[k];
}

static double f(const double *x, double *sums, int n) { return sort_and_weigh(x, sums, n), sums[n]; }

int main(void) {
  volatile int n = 4;
  double x[] = {4, 3, 2, 1}, dx[4] = {0}, sums[6] = {0};
  __ad_reverse(f, AD_WRT(x, dx), sums, n);
  for (int i = 0; i < 4; i++) EXPECT(dx[i], x[i]);
  return failures != 0;
}
