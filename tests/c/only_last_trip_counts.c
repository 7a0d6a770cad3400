#include "case.h"

static volatile int n = 11;
static int order[11] = {3, 1, 4, 1, 5, 2, 6, 5, 3, 5, 0};

// Only the last trip counts, so a batch of the others loads values that nothing uses.
static double f(const double *x) {
  double c[12], last = 0.25;
  int count = n;
  for (int i = 0; i <= count; i++) c[i] = x[i % 2] + 0.1 * i;
  for (int i = 0; i < count; i++) {
    double z = c[i + 1];
    z = 0.5 * (c[order[i]] - z) / sqrt(1 + z * z);
    last = z < z + 0.01 ? 0.5 * c[order[i]] : 0.75 * z;
  }
  return last * x[1];
}
CASE(2, AT(0.3, 0.7))
