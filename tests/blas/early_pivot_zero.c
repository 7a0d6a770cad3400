// Both pivots of [0 1; 0 0] are 0, so their product has no slope, although the determinant has.
// flags: -lopenblas
// run-error: `getrf` met a zero pivot above the last row
#include "../case.h"

void dgetrf_(const int *, const int *, double *, const int *, int *, int *);

static double f(const double *x) {
  int n = 2, pivots[2], info;
  double a[4] = {x[0], x[1], x[2], x[3]};
  dgetrf_(&n, &n, a, &n, pivots, &info);
  return a[0] * a[3] * (pivots[0] == 1 ? 1 : -1);
}
CASE(4, AT(0, 0, 1, 0), GRADIENT(0, -1, 0, 0))
