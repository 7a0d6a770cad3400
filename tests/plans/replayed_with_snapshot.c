// A replayed loop in a function of its own reads arrays from snapshots, whose bounds outlive that function's frame.
// flags: --ad-memory=64K
#include "case.h"

static volatile int cells = 6, steps = 5;

NOINLINE static void advance(const double *restrict b, double *restrict c, int n, int count) {
  for (int t = 0; t < count; t++)
    for (int i = 1; i < n - 1; i++) c[i] = 0.5 * c[i] + b[i - 1] * (b[i - 1] * b[i] + b[i + 1]);
}

static double f(const double *x) {
  double b[6], c[6] = {0}, sum = 0;
  for (int i = 0; i < 6; i++) b[i] = x[i % 3] * (i + 1);
  advance(b, c, cells, steps);
  for (int i = 0, n = cells; i < n; i++) b[i] = c[i] * c[i], sum += b[i / 2];
  return sum;
}
CASE(3, AT(0.3, -0.2, 0.1))
