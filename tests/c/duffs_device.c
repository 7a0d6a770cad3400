// A switch jumps into the middle of an unrolled loop, at a different place on each call.
#include "case.h"

static double product(const double *x, int count) {
  double p = x[0];
  int rounds = (count + 2) / 3;
  switch (count % 3) {
    case 0: do { p = sin(p) * x[1];
    case 2:      p += p * x[0];
    case 1:      p *= cos(p + x[2]);
            } while (--rounds > 0);
  }
  return p;
}

static double f(const double *x) {
  double sum = 0;
  for (int count = 1; count < 8; count++) sum += product(x, count);
  return sum;
}
CASE(3, AT(0.4, 0.9, -0.3))
