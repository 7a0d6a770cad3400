// A rule's partial reads a table and a global that have changed by the time of the reverse sweep.
#include "case.h"

static double gain;
static double amplify(double x, const double *table) { return gain * table[0] * floor(x); }
static double amplify_slope(double x, const double *table) { return (void)x, gain * table[0]; }
AD_PARTIAL(amplify, 0, amplify_slope);

static double f(const double *x) {
  double sum = 0, table[1];
  for (int i = 1; i <= 3; i++) gain = i, table[0] = 10 * i, sum += amplify(x[0], table);
  gain = table[0] = 0;
  return sum;
}
CASE(1, AT(1.5), GRADIENT(140))
