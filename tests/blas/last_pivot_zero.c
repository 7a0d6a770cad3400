// LU factors stay smooth where only the last row has a zero pivot, in a wide matrix and in a nested request too.
// flags: -lopenblas
#include "../case.h"

void dgetrf_(const int *, const int *, double *, const int *, int *, int *);

static int columns;

static double factors(const double *x) {
  int n = 3, leading = 4, pivots[3], info;
  double a[] = {4 + x[0], 2, 1 + x[1], NAN, 0, 2 + x[2], 1, NAN, 4, 4 + x[1], 2 + x[3], NAN, 1, x[0], 3, NAN}, sum = 0;
  dgetrf_(&n, &columns, a, &leading, pivots, &info);
  for (int j = 0; j < columns; j++)
    for (int i = 0; i < n; i++) sum += sin(i + j + a[i + leading * j]);
  return sum + a[0] * a[5] * a[10];
}

static double slope_of_factors(const double *x) {
  double dx[4] = {0};
  __ad_reverse(factors, AD_WRT(x, dx));
  return dx[0] + 2 * dx[1] - dx[2] + 3 * dx[3];
}

REQUESTS(factors)
REQUESTS(slope_of_factors)

int main(void) {
  for (columns = 3; columns <= 4; columns++) {
    CHECK(factors, 4, AT(0, 0, 0, 0));
    CHECK(slope_of_factors, 4, AT(0, 0, 0, 0));
  }
  return failures != 0;
}
