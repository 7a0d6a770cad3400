// A loop that changes the rounding mode would start in another when it is run again.
// error: this loop cannot be checkpointed, because it calls a function that cannot be called again
#include "case.h"
#include <fenv.h>

static double f(const double *x) {
  double state = x[0];
  for (int t = 0; t < 1000; t++) {
    ad_checkpoint(10);
    state += 1e-3 * sin(state);
    fesetround(t % 2 ? FE_TONEAREST : FE_UPWARD);
  }
  return state;
}

CASE(1, AT(0.5))
