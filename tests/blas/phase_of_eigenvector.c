// run-error: depends on the phase of an eigenvector
// flags: -llapack -lblas
// The first entry of the last vector, which the library makes real, is below 1e-6.
#include "case.h"

void zheev_(const char *, const char *, int *, double *, int *, double *, double *, int *, double *, int *, size_t, size_t);

static double f(const double *x) {
  enum { N = 6 };
  int n = N, room = 64, info;
  double a[2 * N * N] = {0}, values[N], work[128], reals[3 * N];
  for (int i = 0; i < N; i++) a[2 * (i + N * i)] = i;
  for (int i = 0; i + 1 < N; i++) a[2 * (i + 1 + N * i)] = 0.1, a[2 * (i + 1 + N * i) + 1] = 0.1 * x[0];
  zheev_("V", "L", &n, a, &n, values, work, &room, reals, &info, 1, 1);
  return a[2 * N * N - 2] * a[2 * N * N - 1];
}
CASE(1, AT(0.1), TOLERANCE(1e-6))
