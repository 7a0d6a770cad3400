// The first guard's 0 stands for something that moves, so the second is at a tie too.
// opt: -O2
// may-refuse
#include "case.h"

static double f(const double *x) {
  double flux = 0, y = 1;
  if (x[0] != 0) flux = x[1] * sin(x[0]);
  if (flux != 0) y += x[0] * x[1];
  return y;
}
CASE(2, AT(0, 2))
