// The state alone is larger than the budget.
// flags: --ad-memory=4K
// run-error: budget_too_small\.c:11:\d+: error: --ad-memory is too small
#include "case.h"

static volatile int size = 1000;
static double u[1000];

static double f(const double *x) {
  int n = size;
  for (int t = 0; t < n; t++)
    for (int i = 1; i < n; i++) u[i] = sin(u[i - 1] * x[0] + u[i] + 1);
  return u[n - 1];
}
CASE(1, AT(0.1))
