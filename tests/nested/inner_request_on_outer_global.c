// A global is active for the outer request and constant on entry to the inner one, which then overwrites it.
#include "case.h"

static double shared;

static double inner(double y) {
  double result = shared * y * y;
  shared *= y;
  return result + shared;
}

static double f(const double *x) {
  double dy = 0;
  shared = x[0];
  double first = __ad_forward(inner, AD_WRT(x[1], 1.0));
  __ad_reverse(inner, AD_WRT(x[2], &dy));
  return first * dy + shared;
}
CASE(3, AT(0.7, -1.3, 0.4))
