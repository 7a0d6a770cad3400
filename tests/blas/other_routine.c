// A routine with no rule is named.
// flags: -lopenblas
// error: other_routine\.c:8:\d+: error: `cblas_dzasum` has no derivative
#include "../case.h"
#include <cblas.h>

static double f(const double *x) {
  return cblas_dzasum(1, x, 1) * cblas_ddot(2, x, 1, x, 1);
}
CASE(2, AT(1, 2))
