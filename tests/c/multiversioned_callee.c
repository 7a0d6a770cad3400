// The callee has a clone for each processor, chosen when the program loads.
// may-refuse
#include "case.h"

__attribute__((target_clones("avx2", "default"))) double dot(const double *a, const double *b, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

static double f(const double *x) { return dot(x, x + 1, 2); }
CASE(3, AT(0.7, -1.3, 0.4))
