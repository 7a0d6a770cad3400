// Values and derivatives that are representable, though a careless formula overflows or cancels on the way.
#include "case.h"

static double quotient(double a, double b) { return a / b; }
static double softplus(double x) { return log1p(exp(x)); }
static double logistic(double x) { return 1 / (1 + exp(-x)); }
#define RATIO(got, want) EXPECT((got) / (want), 1)
#define D(f, k) __ad_differentiate(f, k)

static double reversed(double x) {
  double dx = 0;
  __ad_reverse(logistic, AD_WRT(x, &dx));
  return dx;
}

int main(void) {
  RATIO(D(quotient, 1)(1e-200, 1e-200), -1e200);
  RATIO(D(quotient, 1)(1e200, 1e200), -1e-200);
  RATIO(D(hypot, 0)(3e200, 4e200), 0.6);
  RATIO(D(atan2, 0)(1e-200, 1e-200), 0.5e200);
  RATIO(D(asinh, 0)(1e200), 1e-200);
  RATIO(D(expm1, 0)(-50), exp(-50));
  RATIO(D(softplus, 0)(700), 1);
  EXPECT(D(logistic, 0)(-800), 0);
  EXPECT(reversed(-800), 0);
  return failures != 0;
}
