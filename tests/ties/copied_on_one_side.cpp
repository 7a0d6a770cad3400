// The shortcut copies an object that the general side loads from. A trial must show both the same number.
// flags: --ad-no-inlining
#include "case.h"

struct Number {
  double value;
  ~Number() {}
};

static Number add_product(Number t, Number factor, Number sum) {
  if (t.value == 0) return sum;
  sum.value += t.value * factor.value;
  return sum;
}

static double used(const double *x) { return add_product({x[0]}, {cos(x[1])}, {sin(x[1])}).value; }

// No slope of the copy is wanted, but it decides a branch.
static double only_tested(const double *x) {
  if (add_product({x[0]}, {cos(x[1])}, {sin(x[1])}).value > 5) return exp(x[1]);
  return x[0] * x[1];
}

REQUESTS(used)
REQUESTS(only_tested)
int main() {
  CHECK(used, 2, AT(0, 1), GRADIENT(cos(1.0), cos(1.0)));
  CHECK(only_tested, 2, AT(0, 1), GRADIENT(1, 0));
  return failures != 0;
}
