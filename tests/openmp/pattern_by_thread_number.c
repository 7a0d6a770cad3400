// One thread finds the pattern, and would see only its own entry.
// flags: -fopenmp
// opt: -O2
// run-error: a sparsity pattern is found on one thread
#include "case.h"
#include <omp.h>

static void f(const double *x, double *y) {
#pragma omp parallel num_threads(2)
  y[omp_get_thread_num()] = sin(x[omp_get_thread_num()]);
}

int main(void) {
  double x[2] = {2, 3}, y[2];
  struct ad_sparse matrix = {0};
  __ad_sparse_jacobian(&matrix, f, AD_IN(x, 2), AD_OUT(y, 2));
}
