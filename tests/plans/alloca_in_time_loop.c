// Each step's state lies in memory from alloca, which the next step reads. Such a loop keeps its tape.
// flags: --ad-memory=16K
#include "case.h"
#include <alloca.h>

static volatile int steps = 20;

static double f(const double *x) {
  double first[2] = {x[0], x[1]}, *u = first;
  for (int t = 0, n = steps; t < n; t++) {
    double *v = alloca(sizeof first);
    v[0] = sin(u[0]) + u[1] / 10, v[1] = u[1] * cos(u[0]);
    u = v;
  }
  return u[0] * u[1];
}
CASE(2, AT(0.3, 0.7))
