// A solver differentiates whichever function it is given, and is differentiated in turn.
#include "case.h"

typedef double residual(double, double);
static double square_root(double y, double a) { return y * y - a; }
static double lambert(double y, double a) { return y * exp(y) - a; }

NOINLINE static double solve(residual *r, double a) {
  double y = 1;
  for (int i = 0; i < 8; i++) {
    double slope = 0, value = __ad_reverse(r, AD_WRT(y, &slope), a);
    y -= 2 * value / (slope + __ad_forward(r, AD_WRT(y, 1.0), a));
  }
  return y;
}

static double f(const double *x) { return solve(square_root, x[0]) * solve(x[0] > 0 ? lambert : square_root, x[1]); }
CASE(2, AT(2, 1.5))
