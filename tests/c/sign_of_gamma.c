// lgamma_r writes an integer, which the reverse sweep and a checkpoint must both know.
#include "case.h"

static volatile int count = 4;
static int signs[4], sign;

static double overwritten(const double *x) {
  int n = count;
  for (int i = 0; i < n; i++) lgamma_r(x[0] - i, &signs[i]);
  double sum = 1;
  for (int i = 0; i < n; i++) sum = sum * x[1] + signs[i] * x[1];
  return sum + lgamma_r(x[0], &signs[1]);
}

static double replayed(const double *x) {
  double state = 1;
  sign = 3;
  for (int i = 0, n = 2 * count + 1; i < n; i++) {
    ad_checkpoint(2);
    state = sin(state * sign) + x[1];
    state += lgamma_r(x[0] - i, &sign) / 10;
  }
  return state;
}

REQUESTS(overwritten)
REQUESTS(replayed)
int main(void) {
  CHECK(overwritten, 2, AT(0.4, 0.7), TOLERANCE(1e-6));
  CHECK(replayed, 2, AT(0.4, 0.7), TOLERANCE(1e-6));
  return failures != 0;
}
