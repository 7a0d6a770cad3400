/* The log-determinant of a matrix, by Gaussian elimination in place with partial pivoting. */
#include "bench.h"

struct input { int n; };

static void exchange(int n, double *one, double *other) {
  for (int j = 0; j < n; j++) {
    double held = one[j];
    one[j] = other[j], other[j] = held;
  }
}

static int pivot_row(int n, const double *a, int k) {
  int best = k;
  for (int i = k + 1; i < n; i++)
    if (fabs(a[i * n + k]) > fabs(a[best * n + k])) best = i;
  return best;
}

static void eliminate(int n, double *a, int k) {
  for (int i = k + 1; i < n; i++) {
    double factor = a[i * n + k] /= a[k * n + k];
    for (int j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
  }
}

static double lu(const double *matrix, int n) {
  double *a = NEW(double, n * n), total = 0;
  memcpy(a, matrix, sizeof(double) * n * n);
  for (int k = 0; k < n; k++) {
    exchange(n, a + k * n, a + pivot_row(n, a, k) * n);
    eliminate(n, a, k);
    total += log(fabs(a[k * n + k]));
  }
  free(a);
  return total;
}

double evaluate(const struct input *in, const double *x, double *dx) { return CALL(lu, WRT(x, dx), CONST(in->n)); }

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  struct input *in = NEW(struct input, 1);
  int n = in->n = (int)(250 * cbrt(scale));
  *nx = n * n;
  *x = NEW(double, *nx);
  fill(*x, *nx, -1, 1);
  for (int i = 0; i < n; i++) (*x)[i * n + (i + 7) % n] += 2 * sqrt(n);
  return in;
}

/* Every value that a step read is in the final factors. */
double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int n = in->n, *rows = NEW(int, n);
  double *a = memcpy(NEW(double, n * n), x, sizeof(double) * n * n), *da = ZEROS(double, n * n), total = 0;
  for (int k = 0; k < n; k++) {
    exchange(n, a + k * n, a + (rows[k] = pivot_row(n, a, k)) * n);
    eliminate(n, a, k);
    total += log(fabs(a[k * n + k]));
  }
  for (int k = n - 1; k >= 0; k--) {
    double *restrict dtop = da + k * n, inverse = 1 / a[k * n + k];
    dtop[k] += inverse;
    for (int i = k + 1; i < n; i++) {
      ADJOINT
      double *restrict drow = da + i * n, dfactor = drow[k], factor = a[i * n + k];
      for (int j = k + 1; j < n; j++) dfactor -= drow[j] * a[k * n + j], dtop[j] -= drow[j] * factor;
      drow[k] = dfactor * inverse;
      dtop[k] -= drow[k] * factor;
    }
  }
  for (int k = n - 1; k >= 0; k--) exchange(n, da + k * n, da + rows[k] * n);
  for (int i = 0; i < n * n; i++) dx[i] += da[i];
  free(rows), free(a), free(da);
  return total;
}
#endif
