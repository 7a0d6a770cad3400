/* The negative log-likelihood of y under a Gaussian, by a Cholesky factorisation of its covariance's lower half. */
#include "bench.h"

struct input { int n; double *y; };

static void factorise(int n, const double *a, double *l) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double sum = a[i * n + j];
      for (int k = 0; k < j; k++) sum -= l[i * n + k] * l[j * n + k];
      l[i * n + j] = i == j ? sqrt(sum) : sum / l[j * n + j];
    }
}

static double substitute(int n, const double *l, const double *y, double *z) {
  double total = 0;
  for (int i = 0; i < n; i++) {
    double sum = y[i];
    for (int k = 0; k < i; k++) sum -= l[i * n + k] * z[k];
    z[i] = sum / l[i * n + i];
    total += 0.5 * z[i] * z[i] + log(l[i * n + i]);
  }
  return total;
}

static double chol(const double *a, const double *y, int n) {
  double *l = NEW(double, n * n), *z = NEW(double, n);
  factorise(n, a, l);
  double total = substitute(n, l, y, z);
  free(l), free(z);
  return total;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(chol, WRT(x, dx), CONST(in->y), CONST(in->n));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int n = (int)(250 * cbrt(scale));
  struct input *in = NEW(struct input, 1);
  *in = (struct input){n, NEW(double, n)};
  fill(in->y, n, -9, 9);
  *nx = n * n;
  *x = NEW(double, *nx);
  fill(*x, *nx, -1, 1);
  for (int i = 0; i < n; i++) (*x)[i * n + i] = 4 * sqrt(n);
  return in;
}

static void subtract(int n, double factor, const double *restrict from, double *restrict to) {
  for (int k = 0; k < n; k++) to[k] -= factor * from[k];
}

/* The factor is written once, so the way back needs nothing else. */
double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int n = in->n;
  double *l = NEW(double, n * n), *z = NEW(double, n), *dl = ZEROS(double, n * n), *dz = NEW(double, n);
  factorise(n, x, l);
  double total = substitute(n, l, in->y, z);
  memcpy(dz, z, n * sizeof *z);
  for (int i = n - 1; i >= 0; i--) {
    double dsum = dz[i] / l[i * n + i];
    dl[i * n + i] = 1 / l[i * n + i] - dsum * z[i];
    subtract(i, dsum, z, dl + i * n), subtract(i, dsum, l + i * n, dz);
  }
  for (int i = n - 1; i >= 0; i--)
    for (int j = i; j >= 0; j--) {
      double dsum = dl[i * n + j] / l[j * n + j];
      if (i == j) dsum *= 0.5;
      else dl[j * n + j] -= dsum * l[i * n + j];
      dx[i * n + j] += dsum;
      subtract(j, dsum, l + j * n, dl + i * n), subtract(j, dsum, l + i * n, dl + j * n);
    }
  free(l), free(z), free(dl), free(dz);
  return total;
}
#endif
