// Arrays that are read far more often than written are reloaded after their stores are undone, or read from a copy of
// the row that an elimination spares. Near misses follow.
// opt: -O0 -O2 "-O3 -march=native"
#include "case.h"

static volatile int size = 7;
static double *published;

static double *matrix(const double *x, int n) {
  double *a = malloc(n * n * sizeof *a);
  for (int i = 0; i < n * n; i++) a[i] = sin(x[0] * (i / n) * (i % n)) * x[1] + (i % (n + 1) ? 0 : 9 + x[2]);
  return a;
}

static double factorise(double *a, int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double sum = a[i * n + j];
      for (int k = 0; k < j; k++) sum -= a[i * n + k] * a[j * n + k];
      a[i * n + j] = i == j ? sqrt(sum) : sum / a[j * n + j];
    }
  return a[n * n - 1] * a[n * n - 2];
}

static double cholesky(const double *x) {
  double *a = matrix(x, size), result = factorise(a, size);
  free(a);
  return result;
}

// The caller sees the factor afterwards, so each store that is undone is then made again.
static double kept_factor(const double *x) {
  free(published);
  return factorise(published = matrix(x, size), size);
}

// Each sweep reads what it has just written, through indices that it also changes.
static double gauss_seidel(const double *x) {
  int n = size, order[7] = {3, 0, 6, 1, 5, 2, 4};
  double u[7] = {x[0], x[1], x[2], 1, 2, 3, 4};
  for (int sweep = 0; sweep < n; sweep++)
    for (int i = 0; i < n; i++) {
      double sum = x[1];
      for (int k = 0; k < n - 3; k++) sum += 0.1 * u[order[(i + k) % n]] * u[order[k]];
      u[i] = sin(sum), order[i] = (order[i] + sweep) % n;
    }
  return u[2] * u[6];
}

// With `lag` 1 the row that is read is also the first one written, which only the test at run time can see.
static double eliminate(const double *x, int lag) {
  int n = size;
  double *a = matrix(x, n);
  for (int k = 0; k < n - 1; k++)
    for (int i = k + 1 - lag; i < n; i++) {
      double factor = 0.5 * a[i * n + k] / a[k * n + k];
      for (int j = k + 1; j < n; j++) a[i * n + j] -= factor * a[k * n + j];
    }
  double result = a[n * n - 1];
  free(a);
  return result;
}
static double elimination(const double *x) { return eliminate(x, size < 0); }
static double own_row(const double *x) { return eliminate(x, size > 0); }

#define ALL(each) each(cholesky) each(kept_factor) each(gauss_seidel) each(elimination) each(own_row)
ALL(REQUESTS)

int main(void) {
#define TRY(f) CHECK(f, 3, AT(0.07, 0.9, 0.4), TOLERANCE(1e-7));
  ALL(TRY)
  double x[] = {0.07, 0.9, 0.4}, value = kept_factor_reverse(x, (double[3]){0});
  EXPECT(published[48] * published[47], value);
  return failures != 0;
}
