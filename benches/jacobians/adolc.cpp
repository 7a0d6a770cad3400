// The same Jacobian from ADOL-C's sparse driver, with buffers large enough to keep its tapes in memory.
#include "stencil.hpp"
#include "timing.h"
#include <adolc/adolc.h>
#include <adolc/adolc_sparse.h>
#include <numeric>
#include <vector>

Times time_adolc(double *u, int side) {
  const int n = side * side, tag = 1;
  int entries = 0, options[4] = {0, 0, 0, 0};
  unsigned *rows = nullptr, *columns = nullptr;
  double *values = nullptr;
  auto record = [&] {
    std::vector<adouble> x(n), y(n);
    trace_on(tag, 0, 20 * n, 40 * n, 8 * n, 20 * n);
    for (int k = 0; k < n; k++) x[k] <<= u[k];
    bratu(x.data(), y.data(), side);
    double unused;
    for (int k = 0; k < n; k++) y[k] >>= unused;
    trace_off();
  };
  Times times;
  times.first = SECONDS(1, record(); sparse_jac(tag, n, n, 0, u, &entries, &rows, &columns, &values, options));
  times.later = SECONDS(3, sparse_jac(tag, n, n, 1, u, &entries, &rows, &columns, &values, options));
  times.sum_of_entries = std::accumulate(values, values + entries, 0.0);
  return times;
}
