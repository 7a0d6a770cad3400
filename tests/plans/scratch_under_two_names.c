// A work array that a call hands out is read after a batched loop under another name.
#include "case.h"

static volatile int items = 16, width = 4, zero;

static double f(const double *x) {
  int n = items, m = width;
  double *raw = malloc(1024), *work = __builtin_align_up(raw, 16), sum = 0;
  for (int j = 0; j < m; j++) raw[j] = 1;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < m; j++) work[j] = x[j] * (i + 1) / (1 + x[j] * x[j] * i * i);
    double p = 1;
    for (int j = 0; j < m; j++) p = (p * work[j] + work[m - 1 - j]) / (2 + p * p);
    sum += p;
  }
  sum += raw[zero] * raw[zero + 1];
  free(raw);
  return sum;
}
CASE(4, AT(0.3, 0.7, 0.45, 0.9), TOLERANCE(1e-6))
