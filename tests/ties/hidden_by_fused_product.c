// An iteration ends at once when two products are equal. A fused one leaves a rounding error in place of the 0.
// opt: -O2 "-O2 -march=native"
#include "case.h"

// Half of what is left is added in each round, until two sums have the same ratio to the scale.
static double f(const double *x) {
  double scale = 1.1 + x[1], sum = scale, term = x[0];
  for (int k = 0; k < 100; k++) {
    double before = sum;
    term /= 2, sum += term;
    if (fabs(sum * scale - before * scale) < 1e-15 * fabs(scale * scale)) break;
  }
  return sum;
}

CASE(2, AT(0, 0.2), GRADIENT(1, 1), TOLERANCE(1e-8))
