// An array of run-time size lies where the runtime's return address did. No checkpoint may put its bytes back.
// opt: -O0 -O1 -O2
#include "case.h"

static volatile int size = 1, steps = 12;

static double f(const double *x) {
  int n = size;
  double state = x[0];
  for (int t = 0, end = steps; t < end; t++) {
    ad_checkpoint(2);
    double work[n + 1];
    for (int i = 0; i <= n; i++) work[i] = sin(state + i) * x[1];
    for (int i = 0; i <= n; i++) state += 0.1 * work[i] * work[n - i];
  }
  return state;
}
CASE(2, AT(0.3, 0.7))
