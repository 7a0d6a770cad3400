// Higher derivatives of whole powers at 0 are finite, though the exponent drops below 0 on the way.
#include "case.h"

static double power(double x, double n) { return pow(x, n); }
static double norm_cubed(double x) { return pow(x * x, 1.5) + pow(fabs(x), 3); }
#define D(f) __ad_differentiate(f, 0)

int main(void) {
  volatile double zero = 0;
  EXPECT(D(D(power))(zero, 1), 0);
  EXPECT(D(D(power))(zero, 2), 2);
  EXPECT(D(D(D(power)))(zero, 2), 0);
  EXPECT(D(D(D(power)))(zero, 3), 6);
  EXPECT(D(D(power))(zero, 0), 0);
  EXPECT(__ad_differentiate(D(power), 1)(zero, 2), 0);
  EXPECT(D(__ad_differentiate(power, 1))(zero, 2), 0);
  EXPECT(D(D(norm_cubed))(zero), 0);
  EXPECT(D(D(power))(-2, 3), -12);
  EXPECT(__ad_differentiate(D(power), 1)(2, zero), 0.5);
  return failures != 0;
}
