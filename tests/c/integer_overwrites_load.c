// A value that the reverse sweep needs is later overwritten by an integer store, by bytes, by a float, and by libc.
#include "case.h"

union slot { double number; long integer; float pair[2]; };

NOINLINE static double use(union slot *s, const double *x, int n, int *index, double *weights) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum = sin(sum + s[i].number * x[index[i]] * weights[i]);
  s[0].integer = 5, s[1].pair[1] = 3;
  sscanf("0 9", "%d %lf", index + 1, weights);
  frexp(1.0, index);
  sincos(1, weights + 1, weights + 2);
  return sum;
}

static double f(const double *x) {
  union slot s[3] = {{x[0]}, {x[1]}, {0.5}};
  int index[3] = {2, 1, 0};
  double weights[3] = {0.5, 0.25, 2};
  return use(s, x, x[0] > 0 ? 3 : 2, index, weights) + weights[1] * x[0] * index[0] * s[0].integer;
}
CASE(3, AT(0.7, -1.3, 0.4))
