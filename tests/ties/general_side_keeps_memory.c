// A trial cannot follow a side that hands its memory on, and must not take it.
// run-error: a tie hides the slope
#include "case.h"

static double f(const double *x) {
  double *volatile kept = NULL;
  if (x[0] != 0) kept = malloc(sizeof *kept), *kept = sin(x[0]);
  double result = x[0] + (kept ? *kept : 0);
  free(kept);
  return result;
}

CASE(1, AT(0), GRADIENT(2))
