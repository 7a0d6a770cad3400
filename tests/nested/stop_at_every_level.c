// ad_stop and AD_INACTIVE hold for the outer request as well as for the inner one.
#include "case.h"

static double frozen(double x) { return x * x; }
AD_INACTIVE(frozen);
static double inner(double y) { return ad_stop(y) * y * y + frozen(y) * y; }

static double f(const double *x) {
  double dy = 0;
  __ad_reverse(inner, AD_WRT(x[0], &dy));
  return dy + __ad_forward(inner, AD_WRT(x[1], 1.0));
}
CASE(2, AT(2, 3), GRADIENT(4, 6))
