// At a whole number both knots are one, and no branch says so.
// opt: -O2
// run-error: `floor` and `ceil` agree
#include "case.h"

static double f(const double *x) {
  static const double heights[] = {0, 2, 4};
  int below = floor(x[0]), above = ceil(x[0]);
  double fraction = x[0] - below;
  return heights[below] * (1 - fraction) + heights[above] * fraction;
}
CASE(1, AT(1))
