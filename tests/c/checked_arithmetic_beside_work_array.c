// An overflow intrinsic returns a struct, and its operand shares unmarked memory with active reals.
#include "case.h"

int *calls;
double *work;
__attribute__((constructor)) static void allocate(void) { calls = calloc(1, sizeof *calls), work = malloc(sizeof *work); }

static double f(const double *x) {
  if (__builtin_add_overflow(*calls, 1, calls)) return 0;
  *work = x[0] * x[1];
  return *work * x[0];
}
CASE(2, AT(1.5, -0.5))
