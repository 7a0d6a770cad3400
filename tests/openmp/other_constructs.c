// Each construct that has no derivative is refused by its name.
// flags: -fopenmp
// opt: -O2
// error: OpenMP's `teams`
// error: OpenMP's `cancel`
// error: OpenMP's `ordered depend`
// error: OpenMP's `taskloop`
#include "case.h"

static double f(const double *x) {
  double y[8] = {0};
#pragma omp teams distribute
  for (int i = 0; i < 8; i++) y[i] = x[0];
#pragma omp parallel
  {
#pragma omp for ordered(1)
    for (int i = 1; i < 8; i++) {
#pragma omp ordered depend(sink : i - 1)
      y[i] *= y[i - 1];
#pragma omp ordered depend(source)
    }
#pragma omp cancel parallel if (y[7] > 1)
  }
#pragma omp taskloop shared(y)
  for (int i = 0; i < 8; i++) y[i] *= x[0];
  return y[7];
}
CASE(1, AT(0.5))
