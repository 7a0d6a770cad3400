// error: this loop cannot be checkpointed
// A function with a rule draws from a generator, within a replayed loop.
#include "case.h"

static volatile int steps = 20;

NOINLINE static void square(const double *a, double *b) { *b = *a * *a + drand48(); }
#include "rule_for_square.h"

static double f(const double *x) {
  double u = x[0], v;
  srand48(1);
  for (int t = 0, n = steps; t < n; t++) {
    ad_checkpoint(2);
    square(&u, &v);
    u += 0.1 * (x[1] - v);
  }
  return u;
}

CASE(2, AT(0.3, 0.7))
