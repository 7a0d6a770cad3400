// A function with a rule initialises a static variable in the first step of a replayed loop, and in no other.
#include "case.h"

static volatile int steps = 20;
static volatile double setting = 1;

NOINLINE static void square(const double *a, double *b) {
  static const double gain = setting;
  *b = gain * *a * *a;
}
#include "rule_for_square.h"

static double f(const double *x) {
  double u = x[0], v;
  for (int t = 0, n = steps; t < n; t++) {
    ad_checkpoint(2);
    square(&u, &v);
    u += 0.1 * (x[1] - v);
  }
  return u;
}

REQUESTS(f)
int main() {
  double x[2] = {0.3, 0.7}, first[2] = {0}, second[2] = {0};
  f_reverse(x, first), f_reverse(x, second);
  EXPECT(first[0], second[0]);
  CHECK(f, 2, AT(0.3, 0.7));
  return failures != 0;
}
