// A branch or an index adds an entry that rounding hides beside its row. The second matrix must hold it.
// opt: -O0 -O2
#include "case.h"

enum { N = 20 };
static void residual(const float *x, float *y) {
  for (int i = 0; i < N; i++) y[i] = 1e6f * x[i];
  if (x[0] > 1) y[0] += 2 * x[5];
}

static double energy(const double *x, int partner, double weight) {
  double sum = weight * x[0] * x[partner];
  for (int i = 0; i < N; i++) sum += x[i] * x[i];
  return sum;
}

static double entry(const struct ad_sparse *s, int row, int column) {
  for (int at = s->row_start[row]; at < s->row_start[row + 1]; at++)
    if (s->column[at] == column) return s->value[at];
  return -1;
}

int main(void) {
  float x[N] = {0}, y[N];
  struct ad_sparse s = {0};
  __ad_sparse_jacobian(&s, residual, AD_IN(x, N), AD_OUT(y, N));
  x[0] = 2, x[5] = 1e6f;
  __ad_sparse_jacobian(&s, residual, AD_IN(x, N), AD_OUT(y, N));
  EXPECT(entry(&s, 0, 5), 2);

  double z[N] = {0};
  __ad_sparse_hessian(&s, energy, AD_IN(z, N), 1, 1);
  __ad_sparse_hessian(&s, energy, AD_IN(z, N), 7, 1e-300);
  EXPECT(entry(&s, 7, 0) * 1e300, 1), EXPECT(entry(&s, 0, 1), 0);
  __ad_sparse_hessian(&s, energy, AD_IN(z, N), 9, 0);
  EXPECT(entry(&s, 0, 9), 0);
  ad_sparse_free(&s);
  return failures != 0;
}
