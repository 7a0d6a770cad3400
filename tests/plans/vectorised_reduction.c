// opt: "-O2 --ad-plan=store-all"
// LLVM 22's SLP vectoriser crashes on this derivative if it has to build a remark, so adcc must not ask for any.
#include "case.h"

static double square(double x) { return x * x; }

static double loss(const double *a, const double *b, double s, int n) {
  double sum = s, t[5] = {0};
  for (long i = 0; i < n; i++) {
    double z = s + a[i];
    for (int k = 3; k >= 0; k--) t[k] = 0.3 * (b[k * n + i] * z + z);
    for (int k = 0; k < 4; k++) z += tanh(sqrt(0.5 + square(t[k])) + t[k]);
    sum += 0.3 * (z * z - z);
  }
  return sum * s;
}

static volatile int n = 2;
static volatile double s = 0.4;
static double f(const double *x) { return loss(x + 2, x, s, n); }
CASE(8, AT(0.1, -0.2, 0.3, 0.4, -0.5, 0.6, 0.7, -0.8))
