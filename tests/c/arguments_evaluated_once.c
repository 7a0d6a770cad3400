// The arguments of a request, of AD_WRT and of ad_stop have side effects, and a request stands inside another's.
#include "case.h"

static int calls;
static double next(void) { return ++calls; }
static double product(double a, double b) { return a * b; }
static double stopped(double x) { return ad_stop(x * next()) * x; }

int main(void) {
  double shadows[2] = {0}, *shadow = shadows;
  EXPECT(__ad_reverse(product, AD_WRT(next(), shadow++), 5), 5);
  EXPECT(calls, 1); EXPECT(shadow - shadows, 1); EXPECT(shadows[0], 5);
  EXPECT(__ad_forward(stopped, AD_WRT(3.0, 1.0)), 6);
  double nested = __ad_forward(product, AD_WRT(2.0, calls ? 3.0 : next()),
                               calls > 1 ? __ad_forward(product, AD_WRT(1.0, 1.0), 7) : 0);
  EXPECT(nested, 21);
  EXPECT(__ad_forward((calls++ ? product : fmax), AD_WRT(2.0, 1.0), 4), 4);
  EXPECT(calls, 3);
  return failures != 0;
}
