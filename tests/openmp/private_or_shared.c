// One load reads a thread's own variable in some iterations, and shared memory in others.
// flags: -fopenmp
#include "case.h"

static volatile int count = 4;

NOINLINE static double square(const double *p) { return p[0] * p[0]; }

static double f(const double *x) {
  double sum = 0;
  int n = count;
#pragma omp parallel for num_threads(2) reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    double own = x[1];
    sum += square(i % 2 ? &own : x);
  }
  return sum;
}
CASE(2, AT(0.3, 0.6))
