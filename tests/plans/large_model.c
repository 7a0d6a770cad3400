// The time loop is in a function that would be too large to inline, after a set-up that uses up the allowance.
// opt: "-O1 --ad-memory=128K"
#include "case.h"

static volatile int size = 16, steps = 3000, prints;

#define TEN(statement) statement statement statement statement statement statement statement statement statement statement
#define DIAGNOSTICS TEN(TEN(if (prints == __COUNTER__ + 1) printf("%g %g %g %g\n", u[0], u[1], u[2], u[3]);))

static void start(double *u, double phase) {
  for (int i = 0, n = size; i < n; i++) u[i] = cos(phase * i / 7);
  DIAGNOSTICS
}

static void integrate(double *u, double gain) {
  for (int t = 0, end = steps, n = size; t < end; t++)
    for (int i = 1; i < n; i++) u[i] += gain * u[i - 1] / (1 + u[i] * u[i]) / end;
  DIAGNOSTICS DIAGNOSTICS DIAGNOSTICS
}

static double f(const double *x) {
  double u[16];
  start(u, x[0]);
  integrate(u, x[1]);
  return u[9] * u[15];
}

CASE(2, AT(0.7, 0.3), TOLERANCE(1e-8))
