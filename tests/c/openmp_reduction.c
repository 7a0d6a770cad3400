// Threads that only read a shared value all add to its adjoint, and the sum is a reduction.
// flags: -fopenmp
// may-refuse
#include "case.h"

static double f(const double *x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(4)
  for (int i = 0; i < 40000; i++) sum += x[i % 3] * x[(i + 1) % 3] * (i % 5);
  return sum / 65536;
}
CASE(3, AT(0.5, 1.25, -0.75))
