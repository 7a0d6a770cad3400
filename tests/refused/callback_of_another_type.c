// run-error: callback_of_another_type\.c:12:.*through a pointer of another type
// The callee takes fewer arguments than it is given, which works on this machine and must not pass for a constant.
#include "case.h"

static void square(double *a) { *a *= *a; }
static void cube(double *a) { *a *= *a * *a; }
static volatile int which = 0;

static double f(const double *x) {
  double a = x[0];
  void (*steps[2])(double *) = {square, cube};
  ((void (*)(double *, int))steps[which])(&a, 1);
  return a;
}
CASE(1, AT(2))
