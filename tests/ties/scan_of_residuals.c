// Each round scans the residuals for one that has converged. The first dwindles and then rounds to exactly 0.
#include "case.h"

static NOINLINE void improve(double *root, double *residual, const double *x, int from, int n) {
  for (int i = from; i < n; i++) {
    root[i] = (root[i] + x[i] / root[i]) / 2;
    residual[i] = root[i] * root[i] - x[i];
  }
}

static volatile int count = 2;

static double f(const double *x) {
  double root[2] = {1, 1}, residual[2] = {1, 1};
  for (int done = 0, n = count; done < n;) {
    int m = done;
    while (m < n && !(residual[m] * residual[m] <= 1e-31 * root[m] * root[m])) m++;
    if (m == done) done++;
    else improve(root, residual, x, done, m);
  }
  return root[0] + root[1];
}

CASE(2, AT(9, 1600), GRADIENT(1 / 6.0, 1 / 80.0))
