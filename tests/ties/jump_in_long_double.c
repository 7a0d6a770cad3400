// run-error: jump_in_long_double\.c:6:
// The two sides differ only in their exponent, wherever the processor keeps that.
#include "case.h"

static long double stepped(long double x) {
  if (x == 1) return 1;
  return 2 * x;
}

static double f(const double *x) { return stepped(x[0]); }
CASE(1, AT(1))
