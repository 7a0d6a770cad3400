// ad_try returns the text of a run-time error, and later requests are right.
// opt: -O0 -O2
#include "../case.h"
#include <string.h>

static double jump(double x) { return x == 0 ? 1 : x * x; }
static void squares(const double *x, double *y) { y[0] = x[0] * x[0]; }

static void slope_of_jump(void *place) {
  double *x = place, dx = 0;
  __ad_reverse(jump, AD_WRT(*x, &dx));
  *x = dx;
}

static void jacobian_of(void *count) {
  double x = 3, y, J[1];
  __ad_jacobian(J, squares, AD_IN(&x, *(int *)count), AD_OUT(&y, 1));
  EXPECT(J[0], 6);
}

static void catches_its_own(void *x) { EXPECT(ad_try(slope_of_jump, x) != 0, 1); }

int main(void) {
  double zero = 0, three = 3;
  int negative = -1, one = 1;
  const char *error = ad_try(slope_of_jump, &zero);
  EXPECT(error && strstr(error, "caught_errors.c:6:") && strstr(error, "tie"), 1);
  EXPECT(ad_try(slope_of_jump, &three) == 0, 1);
  EXPECT(three, 6);
  error = ad_try(jacobian_of, &negative);
  EXPECT(error && strstr(error, "negative"), 1);
  EXPECT(ad_try(jacobian_of, &one) == 0, 1);
  zero = 0;
  EXPECT(ad_try(catches_its_own, &zero) == 0, 1);
  return failures != 0;
}
