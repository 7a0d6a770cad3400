// Each function is smooth, and takes a shortcut at one exact argument.
#include "case.h"

static double skip_zero(const double *x) {
  double y = 1;
  if (x[0] != 0) y += 3 * x[0];
  return y;
}
static double unit_power(const double *x) { return x[0] == 1 ? 3 : pow(3, x[0]); }
static double box_cox(const double *x) { return x[0] == 0 ? log(3) : expm1(x[0] * log(3)) / x[0]; }

REQUESTS(skip_zero)
REQUESTS(unit_power)
REQUESTS(box_cox)
int main(void) {
  CHECK(skip_zero, 1, AT(0));
  CHECK(unit_power, 1, AT(1));
  CHECK(box_cox, 1, AT(0));
  return failures != 0;
}
