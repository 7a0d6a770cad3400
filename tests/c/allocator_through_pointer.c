// Memory comes from and returns to hooks that hold malloc and free, and is copied by a hook that holds memcpy.
#include "case.h"

struct {
  void *(*allocate)(size_t), (*release)(void *), *(*copy)(void *, const void *, size_t);
} hooks = {malloc, free, memcpy};

static double f(const double *x) {
  double sum = 0;
  for (int round = 0; round < 3; round++) {
    double *t = hooks.allocate(3 * sizeof *t);
    hooks.copy(t, x, 3 * sizeof *t);
    t[round] *= t[0] + sum;
    sum += t[0] * t[1] * t[2];
    hooks.release(t);
  }
  return sum;
}
CASE(3, AT(0.7, -1.3, 0.4))
