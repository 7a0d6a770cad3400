// A loop that draws random numbers would draw others when it is run again.
// error: this loop cannot be checkpointed, because it calls a function that may answer differently
// needs-inlining
#include "case.h"

static double f(const double *x) {
  double state = x[0];
  for (int t = 0; t < 1000; t++) {
    ad_checkpoint(10);
    state += 1e-3 * sin(state * drand48());
  }
  return state;
}

CASE(1, AT(0.5))
