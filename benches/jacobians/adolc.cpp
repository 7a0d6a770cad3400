// The same Jacobian from ADOL-C. Debian builds it without ColPack, so its sparse_jac only reports an error. These are
// the steps of that driver, with Debian's ColPack, and with buffers large enough to keep the tapes in memory.
#include "stencil.hpp"
#include "timing.h"
#include <ColPack/ColPackHeaders.h>
#include <adolc/adolc.h>
#include <adolc/adolc_sparse.h>
#include <numeric>
#include <vector>

Times time_adolc(double *u, int side) {
  const int n = side * side, tag = 1;
  int entries = 0, options[3] = {0, 0, 0}, seed_rows, colours;
  std::vector<unsigned *> pattern(n);
  std::vector<double> r(n);
  unsigned *rows = nullptr, *columns = nullptr;
  double *values = nullptr, **seeds, **compressed;
  ColPack::BipartiteGraphPartialColoringInterface *graph;
  ColPack::JacobianRecovery1D recovery;

  auto prepare = [&] {
    std::vector<adouble> x(n), y(n);
    trace_on(tag, 0, 20 * n, 40 * n, 8 * n, 20 * n);
    for (int k = 0; k < n; k++) x[k] <<= u[k];
    bratu(x.data(), y.data(), side);
    for (int k = 0; k < n; k++) y[k] >>= r[k];
    trace_off();
    jac_pat(tag, n, n, u, pattern.data(), options);
    graph = new ColPack::BipartiteGraphPartialColoringInterface(SRC_MEM_ADOLC, pattern.data(), n, n);
    graph->GenerateSeedJacobian(&seeds, &seed_rows, &colours, "SMALLEST_LAST", "COLUMN_PARTIAL_DISTANCE_TWO");
    compressed = myalloc2(n, colours);
    for (unsigned *row : pattern) entries += row[0];
    rows = new unsigned[entries], columns = new unsigned[entries], values = new double[entries];
  };
  auto evaluate = [&] {
    fov_forward(tag, n, n, colours, u, seeds, r.data(), compressed);
    recovery.RecoverD2Cln_CoordinateFormat_usermem(graph, compressed, pattern.data(), &rows, &columns, &values);
  };
  return {SECONDS(1, prepare(), evaluate()), SECONDS(3, evaluate()), std::accumulate(values, values + entries, 0.0)};
}
