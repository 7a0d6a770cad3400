// The length of the inner loop follows a replayed loop that counts down, so planning gives that a new counter.
// flags: --ad-memory=16K
#include "case.h"

enum { n = 6 };

static double f(const double *x) {
  int order[32];
  double *t = malloc(32 * sizeof *t), result = 0;
  for (int k = 0; k < 32; k++) t[k] = sin(x[0] * k), order[k] = k * k % 11;
  for (int i = n - 1; i >= 0; i--) {
    double sum = 0;
    for (long j = 0; j <= i; j++) sum += 0.1 * t[order[i + j]] + x[1] / (2 + t[i + 2 * j]);
    t[i] = sin(sum);
  }
  for (int k = 0; k < n; k++) result += t[k];
  free(t);
  return result;
}
CASE(2, AT(0.3, 0.7), TOLERANCE(1e-8))
