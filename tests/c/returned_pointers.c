// Callees return pointers into their arguments, into a static buffer and into new blocks, also through an out-parameter.
#include "case.h"

NOINLINE static const double *larger(const double *a, const double *b) { return *a > *b ? a : b; }
NOINLINE static double *in_static(double x) {
  static double ring[2];
  static int turn;
  return ring[turn ^= 1] = sin(x), ring + turn;
}
NOINLINE static void duplicate(const double *x, double **copy) { *copy = memcpy(malloc(2 * sizeof *x), x, 2 * sizeof *x); }

static double f(const double *x) {
  static const double floor = 0.5;
  double *copy, *first = in_static(x[0]), *second = in_static(x[1] * *first), product = *first * *second;
  product += *in_static(x[2]) * *first;
  duplicate(larger(x, x + 1), &copy);
  product *= *larger(copy + 1, &floor) * *larger(&floor, copy);
  free(copy);
  return product + *(const double *)memchr(x + 2, *(const char *)(x + 2), 1);
}
CASE(3, AT(0.7, -1.3, 0.4))
