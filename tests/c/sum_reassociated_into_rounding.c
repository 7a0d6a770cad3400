// The adjoint's sum is reassociated with the program's own additions, which undoes a rounding.
#include "case.h"

static double f(const double *x) {
  double rounded = (x[0] + 0x1.8p52) - 0x1.8p52;
  return rounded * x[0];
}
CASE(1, AT(5.25), GRADIENT(5))
