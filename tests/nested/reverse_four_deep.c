// Four tapes, each recording the sweeps of the one inside, over recursion with a local array.
#include "case.h"

static double power(const double *x, int n) {
  if (n == 0) return 1;
  double factors[2] = {*x, power(x, n - 1)};
  return factors[n % 2] * factors[1 - n % 2];
}

#define DERIVE(name, f)                     \
  static double name(const double *x, int n) { \
    double dx = 0;                          \
    __ad_reverse(f, AD_WRT(x, &dx), n);     \
    return dx;                              \
  }
DERIVE(first, power)
DERIVE(second, first)
DERIVE(third, second)
DERIVE(fourth, third)

int main(void) {
  double x = 2;
  EXPECT(fourth(&x, 6), 6 * 5 * 4 * 3 * 4);
  return failures != 0;
}
