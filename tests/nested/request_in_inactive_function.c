// An inactive function makes a request of its own, whose result is a constant to the request around it.
#include "case.h"

static double cube(double y) { return y * y * y; }

static double step_size(double y) {
  double dy = 0;
  __ad_reverse(cube, AD_WRT(y, &dy));
  return dy + __ad_forward(cube, AD_WRT(y, 1.0));
}
AD_INACTIVE(step_size);

static double f(const double *x) { return step_size(x[0]) * cube(x[0]); }
CASE(1, AT(2), GRADIENT(24 * 12))
