// A local array takes most of the stack, so its shadow cannot lie there too.
#include "case.h"

enum { COUNT = 700000 };

NOINLINE static double f(const double *x) {
  double t[COUNT], sum = 0;
  for (int i = 0; i < COUNT; i++) t[i] = x[i % 2] * x[0];
  for (int i = 0; i < COUNT; i += 1000) sum += t[i] * t[COUNT - 1 - i];
  return sum;
}
CASE(2, AT(0.7, -1.3))
