// Each step draws a random number, so it cannot be run again, and its tape does not fit.
// flags: --ad-memory=4K
// run-error: loop_cannot_be_replayed\.c:12:\d+: error: the tape of this loop needs more memory than --ad-memory
// run-error: cannot be checkpointed, because it calls a function
// needs-inlining
#include "case.h"

static volatile int steps = 10000;

static double f(const double *x) {
  double y = x[0];
  for (int t = 0, end = steps; t < end; t++) y = sin(y) + 1e-12 * drand48();
  return y;
}
CASE(1, AT(0.1))
