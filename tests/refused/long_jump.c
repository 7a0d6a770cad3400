// error: long_jump\.c:9:
// error: longjmp
// A jump out of several calls leaves nothing to retrace.
#include "case.h"
#include <setjmp.h>

static jmp_buf failure;
static double checked_root(double x) {
  if (x < 0) longjmp(failure, 1);
  return sqrt(x);
}

static double f(const double *x) { return checked_root(x[0]); }
CASE(1, AT(2))
