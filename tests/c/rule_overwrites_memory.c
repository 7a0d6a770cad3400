// A function with a rule overwrites an active global with a constant.
// may-refuse
#include "case.h"

static double last;
static double twice(double x) { return last = 1, 2 * x; }
static double two(double x) { return (void)x, 2; }
AD_PARTIAL(twice, 0, two);

static double f(const double *x) {
  last = x[1];
  double y = twice(x[0]);
  return y + last * x[0];
}
CASE(2, AT(1.5, 2))
