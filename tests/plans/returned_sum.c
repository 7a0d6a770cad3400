// The reverse of `*p += term` only reads the adjoint of `*p`, unless the function also returns the sum or the old value.
#include "case.h"

static double (*volatile add)(double *, double), (*volatile add_after)(double *, double);
static double new_sum(double *sum, double term) { return *sum += term; }
static double old_sum(double *sum, double term) {
  double old = *sum;
  return *sum = old + term, old;
}

static double f(const double *x) {
  double sum = x[0], first = add(&sum, x[0] * x[1]), second = add_after(&sum, first * x[1]);
  return sin(first) * second + sum * sum;
}

REQUESTS(f)
int main(void) {
  add = new_sum, add_after = old_sum;
  CHECK(f, 2, AT(0.7, 0.9));
  return failures != 0;
}
