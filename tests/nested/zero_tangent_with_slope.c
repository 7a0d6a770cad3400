// The inner derivative is 0 at the point but its own derivative is not; a guard against 0 * inf must not hide it.
#include "case.h"

static double inner(double y) { return sqrt(1 + y * y) + log(2 + y * y) + pow(3 + y * y, 2) + 1 / (1 + y * y); }

static double f(const double *x) {
  double dy = 0;
  __ad_reverse(inner, AD_WRT(x[0], &dy));
  return dy + __ad_forward(inner, AD_WRT(x[1], 1.0)) + __ad_forward(inner, AD_WRT(1.0, x[2]));
}
CASE(3, AT(0, 0, 0))
