/* The squared norm after some Jacobi sweeps over a sparse matrix in compressed rows, as a function of its entries. */
#include "bench.h"

struct input { int n, sweeps, *first, *column; double *rhs; };

static void sweep(int n, const int *first, const int *column, const double *entry, const double *rhs, const double *u,
                  double *next) {
  for (int i = 0; i < n; i++) {
    double sum = rhs[i];
    for (int k = first[i]; k < first[i + 1]; k++) sum -= entry[k] * u[column[k]];
    next[i] = 0.25 * sum;
  }
}

static double jacobi(const double *entry, const int *first, const int *column, const double *rhs, int n, int sweeps) {
  double *u = ZEROS(double, n), *next = NEW(double, n), norm = 0;
  for (int s = 0; s < sweeps; s++) {
    sweep(n, first, column, entry, rhs, u, next);
    for (int i = 0; i < n; i++) u[i] = 0.2 * u[i] + 0.8 * next[i];
  }
  for (int i = 0; i < n; i++) norm += u[i] * u[i];
  free(u), free(next);
  return norm;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(jacobi, WRT(x, dx), CONST(in->first), CONST(in->column), CONST(in->rhs), CONST(in->n), CONST(in->sweeps));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int n = 5000;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){n, 60 * scale, ZEROS(int, n + 1), NEW(int, 9 * n), NEW(double, n)};
  for (int i = 0; i < n; i++) in->first[i + 1] = in->first[i] + 6 + i % 3;
  *nx = in->first[n];
  for (int k = 0; k < *nx; k++) in->column[k] = (k / 7 + (int)uniform(0, 200)) % n;
  fill(in->rhs, n, -1, 1);
  *x = NEW(double, *nx);
  fill(*x, *nx, -0.5, 0);
  return in;
}

double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  size_t n = in->n;
  double *history = NEW(double, n * (in->sweeps + 1)), *u = memset(history, 0, n * sizeof(double)), norm = 0;
  double *du = NEW(double, n), *dsum = NEW(double, n);
  for (int s = 0; s < in->sweeps; s++, u += n) {
    sweep(n, in->first, in->column, x, in->rhs, u, u + n);
    for (size_t i = 0; i < n; i++) u[n + i] = 0.2 * u[i] + 0.8 * u[n + i];
  }
  for (size_t i = 0; i < n; i++) norm += u[i] * u[i], du[i] = 2 * u[i];
  while (u != history) {
    u -= n;
    for (size_t i = 0; i < n; i++) dsum[i] = 0.2 * du[i], du[i] *= 0.2;
    for (size_t i = 0; i < n; i++)
      for (int k = in->first[i]; k < in->first[i + 1]; k++)
        dx[k] -= dsum[i] * u[in->column[k]], du[in->column[k]] -= dsum[i] * x[k];
  }
  free(history), free(du), free(dsum);
  return norm;
}
#endif
