// A product with the constant 0 has no tangent. That zero leaves a loop that may not run, and must not go on the tape.
#include "case.h"

NOINLINE static double fade(double s, const double *a, double *w, int n) {
  double none = 0;
  for (int i = 0; i < n; i++) {
    w[i] = sin(a[i] * s);
    s = 0.3 * (a[i] * none);
  }
  return s * s + w[0] * a[0];
}

static volatile int count = 2, repeats = 2;

static double f(const double *x) {
  double w[2] = {0}, sum = x[0];
  for (int k = 0, n = repeats; k < n; k++) sum = sum * fade(sum, x, w, count);
  return sum;
}
CASE(2, AT(0.7, 0.4))
