// A loop that could be reversed eagerly allocates cells that hold only pointers, and they are read after it.
#include "case.h"

static volatile int count = 3;

static double f(const double *x) {
  int n = count;
  const double **cells[8];
  double sum = 0;
  for (int i = 0; i < n; i++) {
    cells[i] = malloc(sizeof *cells[i]);
    *cells[i] = x + i;
    sum += sin(x[i]);
  }
  for (int i = 0; i < n; i++) sum += (i + 1) * **cells[i] * **cells[i];
  for (int i = 0; i < n; i++) free(cells[i]);
  return sum;
}

CASE(3, AT(0.3, 0.7, -0.4))
