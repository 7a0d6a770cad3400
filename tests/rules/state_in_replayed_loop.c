// A function with a rule leaves a count in a global variable, and the next step of a replayed loop reads it.
#include "case.h"

static volatile int steps = 20;
static int calls;

NOINLINE static void square(const double *a, double *b) { *b = *a * *a, calls++; }
#include "rule_for_square.h"

static double f(const double *x) {
  double u = x[0], v;
  calls = 0;
  for (int t = 0, n = steps; t < n; t++) {
    ad_checkpoint(2);
    double dt = 0.1 / (1 + calls);
    square(&u, &v);
    u += dt * (x[1] - v);
  }
  return u;
}

CASE(2, AT(0.3, 0.7))
