// A rewrite of one loop folds `&model.rate` into a constant again, which must still have the member's shadow.
#include "case.h"

static volatile int size = 9;
static struct { double unused, rate, history[2]; } model;

static NOINLINE double decay(const double *rate, int steps) { return steps ? *rate * decay(rate, steps - 1) + 1 : 1; }

static double f(const double *x) {
  int n = size;
  double *a = malloc(n * sizeof *a), sum = 0;
  model.rate = x[0] * x[1];
  for (int i = 0; i < n; i++) a[i] = sin(x[0] * i);
  for (int i = 0; i < n; i++) sum += a[i] * a[i];
  free(a);
  model.history[1] = sum;
  return decay(&model.rate, n) * decay(&model.history[1], n / 4) / 100;
}
CASE(2, AT(0.3, 0.7))
