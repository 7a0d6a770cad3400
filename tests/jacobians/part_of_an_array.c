// What lies before and after the marked elements is constant, may be written, and gives no entry.
#include "case.h"

enum { N = 12 };
static void scaled(const double *p, double *y, int n) {
  for (int i = 0; i < n; i++) y[i] = p[n] * p[i] * p[i];
}
static double loss(const double *p) { return p[0] * p[2] + p[1] * p[3]; }

static void check_leading_inputs(void) {
  double p[N + 1], y[N], J[N * N], *results = calloc(4, sizeof *results);
  for (int i = 0; i <= N; i++) p[i] = i + 1;
  __ad_gradient(results, loss, AD_IN(p, 2));
  for (int i = 0; i < 4; i++) EXPECT(results[i], i < 2 ? p[i + 2] : 0);
  __ad_jacobian(J, scaled, AD_IN(p, N), AD_OUT(y, N), N);
  for (int i = 0; i < N * N; i++) EXPECT(J[i], i / N == i % N ? 2 * p[N] * p[i / N] : 0);

  struct ad_sparse S = {0};
  __ad_sparse_jacobian(&S, scaled, AD_IN(p, N), AD_OUT(y, N), N);
  EXPECT(S.row_start[N], N), EXPECT(S.value[1], 4 * p[N]);
  // Only some of the outputs are marked.
  __ad_jacobian(J, scaled, AD_IN(p, 3), AD_OUT(y, 2), N);
  for (int i = 0; i < 6; i++) EXPECT(J[i], i % 4 ? 0 : 2 * p[N] * p[i / 3]);
  EXPECT(y[N - 1], p[N] * N * N);
  ad_sparse_free(&S), free(results);
}

static void residual(double *u, double *r, int n, int is_periodic) {
  if (is_periodic) u[-1] = u[n - 1], u[n] = u[0];
  for (int i = 0; i < n; i++) r[i] = u[i - 1] - 2 * u[i] * u[i] + u[i + 1];
}

static void check_ghost_cells(int is_periodic) {
  double grid[N + 2], r[N], J[N][N];
  struct ad_sparse S = {0};
  for (int i = 0; i < N + 2; i++) grid[i] = i + 1;
  __ad_jacobian(J, residual, AD_IN(grid + 1, N), AD_OUT(r, N), N, is_periodic);
  EXPECT(__ad_check(residual, AD_IN(grid + 1, N), AD_OUT(r, N), N, is_periodic), 0);
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) EXPECT(J[i][j], i == j ? -4 * grid[i + 1] : abs(i - j) == 1 || (is_periodic && abs(i - j) == N - 1));
  __ad_sparse_jacobian(&S, residual, AD_IN(grid + 1, N), AD_OUT(r, N), N, is_periodic);
  EXPECT(S.row_start[N], is_periodic ? 3 * N : 3 * N - 2);
  for (int i = 0; i < N; i++)
    for (int k = S.row_start[i]; k < S.row_start[i + 1]; k++) EXPECT(S.value[k], J[i][S.column[k]]);
  ad_sparse_free(&S);
}

// The far elements are reached by a copy, by an index that a real decides, and by a pointer that may be another.
enum { FAR = 100000 };
static void far_off(const double *x, const double *other, double *costs, int which) {
  double near[4], scaled[2] = {x[0] + FAR - 0.5, x[1]};
  memcpy(near, x - 1, sizeof near);
  const double *tail = which ? x + FAR : other;
  costs[1] = near[0] * near[1] * near[2] * near[3];
  costs[0] = costs[1] + x[-(int)scaled[which - 1]] * tail[FAR] * x[0] * x[0];
}

static void check_far_elements(void) {
  double *all = malloc((3 * FAR + 1) * sizeof *all), *x = all + FAR, *g = malloc(2 * sizeof *g), H[4], costs[2], other = 0;
  for (int i = 0; i <= 3 * FAR; i++) all[i] = 2;
  x[0] = 1, x[1] = 3;
  EXPECT(__ad_gradient(g, far_off, AD_IN(x, 2), &other, AD_OUT(costs, 1), 1), 16);
  EXPECT(g[0], 20), EXPECT(g[1], 4), EXPECT(costs[1], 12);
  EXPECT(__ad_hessian(H, far_off, AD_IN(x, 2), &other, AD_OUT(costs, 1), 1), 16);
  EXPECT(H[0], 8), EXPECT(H[1], 4), EXPECT(H[2], 4), EXPECT(H[3], 0);
  __ad_hessian_vector(g, x, far_off, AD_IN(x, 2), &other, AD_OUT(costs, 1), 1);
  EXPECT(g[0], 20), EXPECT(g[1], 4);
  EXPECT(__ad_check(far_off, AD_IN(x, 2), &other, AD_OUT(costs, 1), 1), 0);
  free(all), free(g);
}

// The outputs follow the inputs, and are read through them.
static void chained(const float *x, float *y) { y[0] = x[0] * x[1], y[1] = 3 * x[2]; }

int main(void) {
  check_leading_inputs(), check_ghost_cells(0), check_ghost_cells(1), check_far_elements();
  float state[] = {2, 5, 0, 0}, J[4];
  __ad_jacobian(J, chained, AD_IN(state, 2), AD_OUT(state + 2, 2));
  EXPECT(J[2], 15), EXPECT(J[3], 6);
  return failures != 0;
}
