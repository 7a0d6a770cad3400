// An iteration stores what earlier ones left, which a batch does last. Its later accesses to that element must wait too.
#include "case.h"

static volatile int count = 19;

static double f(const double *x) {
  int n = count;
  double a[32], kept[32], other[32], s = x[0], sum = 0;
  for (int i = 0; i < 32; i++) a[i] = sin(x[i % 2] * (i + 1)), kept[i] = other[i] = 0.1 * i;
  for (int i = 0; i < n; i++) {
    kept[i] += 0.25 * s * (a[i + 1] - a[i + 2]) * a[i + 2];
    s -= 0.25 * (a[i + 8] + a[i + 2] * a[i]) / (2 + a[i]);
    other[i] = kept[i] * a[i + 3];
    kept[i] = 0.25 * (a[i + 2] + a[i] * a[i + 1]) / (2 + a[i + 1]);
  }
  for (int i = 0; i < 32; i++) sum += kept[i] * (i + 1) + other[i];
  return sum + s;
}

CASE(2, AT(0.3, 0.7), TOLERANCE(1e-8))
