// Merged memory holds floats and doubles. A copy of the marked array into it still brings doubles alone.
// flags: --ad-coarse
#include "case.h"

static volatile int count = 3;

static double f(const double *x) {
  double copy[3], sum = 0;
  float narrow[3];
  memcpy(copy, x, count * sizeof *x);
  for (int i = 0; i < count; i++) narrow[i] = x[i];
  for (int i = 0; i < count; i++) sum += copy[i] * copy[i] + narrow[(i + 1) % count] * x[i];
  return sum;
}
CASE(3, AT(0.5, 0.75, 1.25), GRADIENT(3, 3.25, 3.75), TOLERANCE(1e-4))
