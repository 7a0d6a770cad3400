// A loop that shares its work with threads that make other requests is only right on a thread of its own.
// flags: -fopenmp
// opt: -O2
// run-error: belongs to a parallel region that is outside the request
#include "case.h"

static void square(double *y) {
#pragma omp for
  for (int i = 0; i < 4; i++) y[i] *= y[i];
}

int main(void) {
  double y[4] = {1, 2, 3, 4}, dy[4] = {1, 1, 1, 1};
  __ad_reverse(square, AD_WRT(y, dy));
  EXPECT(dy[2], 6);
  if (failures) return 0;
#pragma omp parallel num_threads(2)
  __ad_reverse(square, AD_WRT(y, dy));
}
