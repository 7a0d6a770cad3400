// The general side changes an array in a loop, and one element is read again just after it.
#include "case.h"

static volatile int count = 3;

static double f(const double *x) {
  double cells[4], scale = 1 + x[0];
  for (int i = 0, n = count; i <= n; i++) cells[i] = sin(x[1] + i);
  if (scale != 1)
    for (int i = 0, n = count; i < n; i++) cells[i] = cells[i] * exp(scale - 1);
  double middle = 2 * cells[1];
  for (int i = 0, n = count; i <= n; i++) middle += cells[i];
  return middle;
}

CASE(2, AT(0, 0.7))
