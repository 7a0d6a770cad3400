// A long function without loops is cut into pieces, between which go reals, comparisons and pointers.
// opt: -O0 -O2
#include "case.h"

#define ONE(k) if (x[(k) % 3] < (k) % 2) a += b * *at / 50, at = x + (k) % 3; b = cos(b - a * x[(k) % 2] / (k));
#define SIX(k) ONE(k) ONE(k + 1) ONE(k + 2) ONE(k + 3) ONE(k + 4) ONE(k + 5)
#define MANY(k) SIX(k) SIX(k + 6) SIX(k + 12) SIX(k + 18) SIX(k + 24) SIX(k + 30)

static double f(const double *x) {
  const double *at = x;
  double a = 0.5, b = 1, first = x[0] * x[2];
  MANY(1) MANY(37) MANY(73) MANY(109) MANY(145) MANY(181) MANY(217) MANY(253)
  return a * b + first * *at;
}
CASE(3, AT(0.3, -0.7, 0.9))
