// Thirty time loops within one, under a budget. Merging them all into it would multiply the code each time.
// flags: --ad-memory=64K
// opt: -O0
#include "case.h"

#define TEN(statement) statement statement statement statement statement statement statement statement statement statement
#define PHASE                    \
  for (int t = 0; t < steps; t++) \
    for (int i = 1; i < n; i++) u[i] += 0.01 * x[1] * sin(u[i - 1]);
static volatile int size = 5, length = 2;

static double f(const double *x) {
  int n = size, steps = length;
  double u[5] = {x[0], x[0], x[0], x[0], x[0]};
  for (int day = 0; day < steps; day++) {
    TEN(PHASE PHASE PHASE)
  }
  return u[n - 1];
}
CASE(2, AT(0.3, 0.7))
