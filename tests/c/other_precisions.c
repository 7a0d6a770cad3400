// _Float16 and __float128 carry derivatives like the usual formats.
#include "case.h"

static double f(const double *x) {
  _Float16 half[2] = {x[0], x[1]};
  __float128 quad[2] = {x[1], x[2]}, copy[2];
  memcpy(copy, quad, x[0] > 0 ? sizeof quad : 0);
  return half[0] * half[1] + (double)(copy[0] / copy[1]);
}
CASE(3, AT(1.5, 2, 4), GRADIENT(2, 1.75, -0.125))
