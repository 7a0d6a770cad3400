// alloca in a loop, a two-dimensional variable-length array, and blocks whose alignment vector code relies on.
#include "case.h"
#include <alloca.h>

typedef double wide __attribute__((vector_size(64)));

NOINLINE static void square(wide *v) { *v *= *v; }

static double f(const double *x) {
  int n = x[0] > 0 ? 3 : 2;
  double *rows[3], grid[n][n], sum = 0;
  for (int i = 0; i < n; i++) {
    rows[i] = alloca((i + 1) * sizeof(double));
    for (int j = 0; j <= i; j++) rows[i][j] = x[i] * x[j];
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) grid[i][j] = sin(i < j ? rows[j][i] : rows[i][j]);
  wide *first = aligned_alloc(64, sizeof *first), *second;
  if (posix_memalign((void **)&second, 64, sizeof *second)) abort();
  *first = (wide){grid[0][1], grid[2][2], x[1]}, *second = *first + x[2];
  square(first), square(second);
  for (int i = 0; i < 8; i++) sum += (*first)[i] * (*second)[i];
  free(first), free(second);
  return sum;
}
CASE(3, AT(0.7, -1.3, 0.4))
