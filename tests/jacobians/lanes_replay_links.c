// flags: --ad-memory=16K
// A struct that holds a pointer is overwritten after a replayed loop has used it. Every lane's link must be put back.
#include "case.h"

struct view { double *data, weight; };

static double run(double *a, double *b, int steps, int which) {
  struct view views[2] = {{a, a[0]}, {b, b[0]}};
  double x = 1;
  for (int t = 0; t < steps; t++) x = 1 + 0.5 * x + sin(x) * views[(t + which) % 2].data[1];
  memcpy(views, views + 1, (1 - which) * sizeof *views);
  return x + views[0].data[1] * views[1].weight;
}

int main(void) {
  volatile int steps = 3000, which = 0;
  double a[2] = {1, 0.25}, b[2] = {3, 0.5}, da[2][2] = {{0}}, db[2][2] = {{0}}, tangent[2] = {0, 1};
  __ad_reverse_lanes(2, run, AD_LANES(a, da), AD_LANES(b, db), steps, which);
  for (int lane = 0; lane < 2; lane++) {
    EXPECT(da[lane][1], __ad_forward(run, AD_WRT(a, tangent), b, steps, which));
  }
  return failures != 0;
}
