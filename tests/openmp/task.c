// A task may run on any thread at any time, which the reverse sweep does not retrace.
// flags: -fopenmp
// opt: -O2
// error: task.c:1[23]:.*OpenMP's `task` has no derivative
#include "case.h"

static double f(const double *x) {
  double square = 0;
#pragma omp parallel
#pragma omp single
  {
#pragma omp task shared(square)
    square = x[0] * x[0];
  }
  return square;
}
CASE(1, AT(0.5))
