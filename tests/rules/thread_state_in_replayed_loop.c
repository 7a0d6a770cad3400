// A rerun would find the rule's clock where the first run left it.
// error: cannot be checkpointed
// opt: -O2
#include "case.h"

static _Thread_local double now;

static void step(const double *x, double *y) { now += 1, *y = 2 * *x; }
static void step_reverse(const double *x, double *dx, const double *y, const double *dy) { *dx += 2 * *dy; }

static double f(double x) {
  for (int k = 0; k < 4; k++) {
    ad_checkpoint(2);
    double stepped;
    ad_apply(step, 0, step_reverse, AD_IN(&x, 1), AD_OUT(&stepped, 1));
    x = stepped * now;
  }
  return x;
}

int main(void) { return __ad_reverse(f, AD_WRT(1.0, &(double){0})); }
