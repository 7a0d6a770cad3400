// A table of callbacks is called through a type with no result. The callee still writes active memory.
#include "case.h"

static double scale(double *a, double s) { return *a *= s; }
static double shift(double *a, double s) { return *a += s; }
static volatile int which = 0;

static double f(const double *x) {
  double a = x[0], (*steps[2])(double *, double) = {scale, shift};
  ((void (*)(double *, double))steps[which])(&a, x[1]);
  return a;
}
CASE(2, AT(2, 3))
