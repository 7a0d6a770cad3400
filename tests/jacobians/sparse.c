// Sparse matrices against dense ones: stencils, arrows, long sums, and a pattern that a branch makes stale.
// opt: -O0 -O2
#include "sweeps.h"

enum { SIDE = 9, N = SIDE * SIDE };
static double dense[N][N];
typedef void system_of(const double *, double *);

static void expect_same(const struct ad_sparse *s, int entries) {
  EXPECT(s->rows, N), EXPECT(s->columns, N), EXPECT(s->row_start[N], entries);
  for (int i = 0; i < N; i++) {
    int k = s->row_start[i];
    for (int j = 0; j < N; j++) {
      double got = k < s->row_start[i + 1] && s->column[k] == j ? s->value[k++] : 0;
      EXPECT(got, dense[i][j]);
    }
    EXPECT(k, s->row_start[i + 1]);
  }
}

// Returns how many sweeps it took, with one to check the pattern and one more to find it.
static int check_jacobian(struct ad_sparse *s, system_of *f, const double *x, int entries) {
  double y[N];
  __ad_jacobian(dense, f, AD_IN(x, N), AD_OUT(y, N));
  sweeps = 0;
  __ad_sparse_jacobian(s, f, AD_IN(x, N), AD_OUT(y, N));
  expect_same(s, entries);
  return sweeps;
}

static void stencil(const double *x, double *y) {
  float *copy = malloc(N * sizeof *copy);
  for (int k = 0; k < N; k++) copy[k] = x[k];
  for (int k = 0; k < N; k++) {
    int i = k / SIDE, j = k % SIDE;
    y[k] = exp(x[k]) - (i ? x[k - SIDE] : 0) - (i + 1 < SIDE ? x[k + SIDE] : 0) - (j ? x[k - 1] : 0) -
           (j + 1 < SIDE ? x[k + 1] : 0) + ad_stop(copy[0]);
  }
  y[0] = counted(y[0]);
  free(copy);
}

static void arrow(const double *x, double *y) {
  y[0] = 0;
  for (int k = 0; k < N; k++) y[0] += x[k] * x[k];
  for (int k = 1; k < N; k++) y[k] = x[0] * sin(x[k]);
  y[0] = counted(y[0]);
}

static void prefixes(const double *x, double *y) {
  for (int k = 0; k < N; k++) y[k] = (k ? y[k - 1] : 0) + x[k] * x[k];
}

static void upwind(const double *x, double *y) {
  for (int k = 0; k < N; k++) y[k] = x[k] * x[(x[k] > 0 ? k + 1 : k + N - 1) % N];
  y[0] = counted(y[0]);
}

static double chain_and_hub(const double *x) {
  double sum = 0;
  for (int k = 1; k < N; k++) sum += cos(x[k] * x[k - 1]) + x[k] * x[0] * x[0] + 3 * x[k];
  return counted(sum);
}

static void squares(const float *x, float *y) { y[0] = x[1] * (double)x[1], y[1] = 4; }

int main(void) {
  double x[N], zeros[N] = {0};
  for (int k = 0; k < N; k++) x[k] = 0.5 + 0.01 * k;
  struct ad_sparse s = {0};
  EXPECT(check_jacobian(&s, stencil, zeros, 5 * N - 4 * SIDE), 3);
  EXPECT(check_jacobian(&s, stencil, x, 5 * N - 4 * SIDE), 2);
  EXPECT(s.version, 1);
  ad_sparse_free(&s);

  // Slopes that happen to be zero are part of the pattern.
  EXPECT(check_jacobian(&s, arrow, zeros, 3 * N - 2), 4);
  EXPECT(check_jacobian(&s, arrow, x, 3 * N - 2), 3);
  ad_sparse_free(&s);
  check_jacobian(&s, prefixes, x, N * (N + 1) / 2);
  ad_sparse_free(&s);

  check_jacobian(&s, upwind, x, 2 * N);
  x[40] = -1;
  check_jacobian(&s, upwind, x, 2 * N + 1);
  x[40] = 1;
  EXPECT(check_jacobian(&s, upwind, x, 2 * N + 1), 3);
  EXPECT(check_jacobian(&s, upwind, x, 2 * N + 1), 2);
  EXPECT(s.version, 2);

  __ad_hessian(dense, chain_and_hub, AD_IN(x, N));
  double value = chain_and_hub(x);
  for (int expected = 3; expected > 1; expected--) {
    sweeps = 0;
    EXPECT(__ad_sparse_hessian(&s, chain_and_hub, AD_IN(x, N)), value);
    EXPECT(sweeps, 2 * expected); // each of the two orders asks for the slope
    expect_same(&s, 5 * N - 6);
  }

  float u[] = {1, 3, 5}, v[2];
  __ad_sparse_jacobian(&s, squares, AD_IN(u, 3), AD_OUT(v, 2));
  EXPECT(s.rows, 2), EXPECT(s.columns, 3), EXPECT(s.row_start[2], 1), EXPECT(s.column[0], 1), EXPECT(s.value[0], 6);
  ad_sparse_free(&s);
  return failures != 0;
}
