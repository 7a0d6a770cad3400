// A rule's partial is itself computed by a request, as for a function that is defined implicitly.
#include "case.h"

static double residual(double y, double a) { return y * y * y + y - a; }

static double root(double a) {
  double low = 0, high = 4;
  for (int i = 0; i < 60; i++) *(residual((low + high) / 2, a) < 0 ? &low : &high) = (low + high) / 2;
  return low;
}

static double root_slope(double a) {
  double by_y = 0, by_a = 0;
  __ad_reverse(residual, AD_WRT(root(a), &by_y), AD_WRT(a, &by_a));
  return -by_a / by_y;
}
AD_PARTIAL(root, 0, root_slope);

static double f(const double *x) { return root(x[0]) + __ad_differentiate(root, 0)(x[1]); }
CASE(2, AT(2, 2), GRADIENT(0.25, -6.0 / 64))
