// The first guess is right but for rounding, so the iteration ends before its slope has settled.
#include "case.h"

static double f(const double *x) {
  double guess = 0.3;
  for (int k = 0; k < 100; k++) {
    guess += (x[0] - guess) / 2;
    if (fabs(x[0] - guess) < 1e-15 * fabs(guess)) break;
  }
  return guess;
}

CASE(1, AT(0.3 + 3e-16), GRADIENT(1), TOLERANCE(1e-8))
