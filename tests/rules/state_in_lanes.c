// A forward rule runs once for each lane, and each run must find the clock as the first did. A function with a partial
// keeps its clock under checkpoints.
// opt: -O0 -O2
#include "case.h"
#include <stdlib.h>

static double now;

static void step(const double *x, double *y) { now += 1, *y = 2 * *x; }
static void step_forward(const double *x, const double *dx, double *y, double *dy) { step(x, y), *dy = 2 * *dx; }

// This one's state cannot be put back, and is left alone.
static void grow(const double *x, double *y) {
  static double *work;
  static int room;
  if (room == 0 || now > room) free(work), work = malloc((room = now + 1) * sizeof *work);
  *y = *work = 3 * *x;
}
static void grow_forward(const double *x, const double *dx, double *y, double *dy) { grow(x, y), *dy = 3 * *dx; }
static void grown(const double *x, double *y) { ad_apply(grow, grow_forward, 0, AD_IN(x, 1), AD_OUT(y, 1)); }

static void timed(const double *x, double *y) {
  double stepped;
  ad_apply(step, step_forward, 0, AD_IN(x, 1), AD_OUT(&stepped, 1));
  *y = stepped * now;
}

static void tick(double *clock) { *clock += 1; }
static double doubled(double x) { return tick(&now), 2 * x; }
static double two(double x) { return 2; }
AD_PARTIAL(doubled, 0, two);

static double repeated(double x) {
  for (int k = 0; k < 4; k++) {
    ad_checkpoint(2);
    x = doubled(x);
    x *= now;
  }
  return x;
}

int main(void) {
  double x = 1, y, slope;
  __ad_jacobian(&slope, timed, AD_IN(&x, 1), AD_OUT(&y, 1));
  EXPECT(slope, 2);
  EXPECT(now, 1);
  slope = 0;
  __ad_reverse(repeated, AD_WRT(x, &slope));
  EXPECT(slope, 16 * 120);
  EXPECT(now, 5);
  for (now = 0; now < 9; now += 4) {
    __ad_jacobian(&slope, grown, AD_IN(&x, 1), AD_OUT(&y, 1));
    EXPECT(slope, 3);
  }
  return failures != 0;
}
