// Requests nest in any order and in either spelling, and a value that comes back keeps its derivative.
#include "case.h"

extern int enzyme_primal_return, enzyme_const_return;
typedef struct { double value, slope; } both;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
both __enzyme_fwddiff_both(void *, ...);

static double quartic(double x) { return x * x * x * x; }
static double reverse(double x) { return __enzyme_autodiff((void *)quartic, x); }
static double forward(double x) { return __enzyme_fwddiff((void *)quartic, x, 1.0); }
static double product(double x) {
  both result = __enzyme_fwddiff_both((void *)quartic, enzyme_primal_return, x, 1.0);
  return result.value * result.slope;
}
static double unseeded(double x) {
  return __enzyme_autodiff((void *)quartic, enzyme_const_return, enzyme_primal_return, x);
}

int main(void) {
  EXPECT(__enzyme_autodiff((void *)reverse, 2.0), 48);
  EXPECT(__enzyme_autodiff((void *)forward, 2.0), 48);
  EXPECT(__enzyme_fwddiff((void *)reverse, 2.0, 1.0), 48);
  EXPECT(__ad_forward(forward, AD_WRT(2.0, 1.0)), 48);
  EXPECT(__enzyme_autodiff((void *)__ad_differentiate(quartic, 0), 2.0), 48);
  EXPECT(__enzyme_autodiff((void *)product, 2.0), 28 * 64);
  EXPECT(__enzyme_autodiff((void *)unseeded, 2.0), 32);
  return failures != 0;
}
