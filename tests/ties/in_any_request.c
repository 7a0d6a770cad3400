// Shortcuts and kinks have their true slopes in Hessians, in vector mode, in sparsity patterns and from checkpoints.
#include "case.h"

enum { N = 3 };
static volatile int count = N, steps = 20;

static double tabled(double x) { return x == 0 ? 1 : tgamma(1 + x); }
static double relative_exp(double x) { return x == 0 ? 1 : expm1(x) / x; }

static double loss(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    double z = x[i] - 2 * x[(i + 1) % N];
    sum += fmax(z, 0) + log1p(exp(-fabs(z)));
  }
  if (x[0] != 0) sum += x[0] * (x[1] + x[0]);
  return sum + tabled(x[2]);
}

static void shifted(const double *x, double *y) {
  for (int i = 0; i < count; i++) y[i] = 0;
  if (x[1] != 0) y[0] += 3 * x[1];
  y[1] += tabled(x[2]), y[2] += relative_exp(x[0]);
}

static double stepped(const double *x) {
  double state = 1;
  ad_checkpoint(3);
  for (int step = 0; step < steps; step++) {
    if (x[0] != 0) state += 0.01 * x[0] * state;
    state = sin(state) * tabled(x[1] * step) + 0.1 * relative_exp(x[2] * state);
  }
  return state;
}

// Only the outer request has a use for the slope of what the shortcut skips.
NOINLINE static void accumulate(double t, double *sums) {
  if (t == 0) return;
  for (int i = 0; i < count; i++) sums[i] += 2 * t;
}
static double square_and_accumulate(double t, double *sums) { return accumulate(t, sums), t * t; }
static double after_inner_gradient(const double *x) {
  double sums[N] = {x[1], x[2], 0}, slope = 0;
  __ad_reverse(square_and_accumulate, AD_WRT(x[0], &slope), sums);
  return slope + sums[0] * sums[1];
}

// The shortcut also skips a count of the work done.
static int products;
static double counted(double t) {
  double sum = cos(t);
  if (t != 0) sum += t * sin(t + 1), products++;
  return sum;
}
static double slope_of_counted(const double *x) {
  double slope = 0;
  __ad_reverse(counted, AD_WRT(x[0], &slope));
  return slope + counted(2 * x[0]);
}

REQUESTS(stepped)
REQUESTS(slope_of_counted)
REQUESTS(after_inner_gradient)
int main(void) {
  const double euler = 0.57721566490153286;
  double x[N] = {0}, y[N], matrix[N * N];
  __ad_hessian(matrix, loss, AD_IN(x, N));
  const double hessian[] = {3.25, 0.5, -0.5, 0.5, 1.25, -0.5, -0.5, -0.5, 1.25 + euler * euler + M_PI * M_PI / 6};
  for (int i = 0; i < N * N; i++) EXPECT(matrix[i], hessian[i]);

  const double jacobian[] = {0, 3, 0, 0, 0, -euler, 0.5, 0, 0};
  __ad_jacobian(matrix, shifted, AD_IN(x, N), AD_OUT(y, N));
  for (int i = 0; i < N * N; i++) EXPECT(matrix[i], jacobian[i]);

  struct ad_sparse sparse = {0};
  __ad_sparse_jacobian(&sparse, shifted, AD_IN(x, N), AD_OUT(y, N));
  memset(matrix, 0, sizeof matrix);
  for (int row = 0; row < N; row++)
    for (long at = sparse.row_start[row]; at < (long)sparse.row_start[row + 1]; at++) matrix[row * N + sparse.column[at]] = sparse.value[at];
  for (int i = 0; i < N * N; i++) EXPECT(matrix[i], jacobian[i]);
  ad_sparse_free(&sparse);

  CHECK(stepped, N, AT(0, 0, 0), TOLERANCE(1e-8));
  CHECK(after_inner_gradient, N, AT(0, 1, 2), TOLERANCE(1e-8));
  CHECK(slope_of_counted, 1, AT(0), GRADIENT(2 * cos(1.0) - 1 + 2 * sin(1.0)));
  EXPECT(products, 0);
  return failures != 0;
}
