// A forward rule updates its array once for each lane, a reverse rule shares its saved state between lanes, and
// threads unite sets at the same time.
// flags: -fopenmp
// opt: -O0 -O2
#include "case.h"
#include <omp.h>

static void square(int n, double *u, double *old) {
  for (int i = 0; i < n; i++) old[i] = u[i], u[i] = ad_stop(u[i] * u[i]);
}
static void square_forward(int n, double *u, double *du, double *old) {
  square(n, u, old);
  for (int i = 0; i < n; i++) du[i] *= 2 * old[i];
}
static void square_reverse(int n, const double *u, double *du, const double *old) {
  for (int i = 0; i < n; i++) du[i] *= 2 * old[i];
}

enum { N = 200, HEAD = 3 };

// y[i] = (x[i] x[i + 1])^2 for the first few, and x[i] x[i + 1] for the others. The last is the sum of all squares.
static void model(const double *x, double *y) {
  double sum = 0, products[N];
#pragma omp parallel reduction(+ : sum)
  {
#pragma omp for schedule(dynamic, 5)
    for (int i = 0; i < N; i++) products[i] = x[i] * x[(i + 1) % N], sum += x[i] * x[i];
#pragma omp for
    for (int i = 0; i < N; i++) y[N - 1 - i] = products[N - 1 - i];
  }
  y[N - 1] = 0;
#pragma omp parallel for
  for (int i = 0; i < 4; i++) {
#pragma omp atomic
    y[N - 1] += sum / 4;
  }
  ad_apply(square, square_forward, square_reverse, HEAD, AD_INOUT(y, HEAD), AD_SAVED(double, HEAD));
}

static double entry(const double *x, int i, int j) {
  if (i == N - 1) return 2 * x[j];
  double slope = j == i ? x[i + 1] : j == i + 1 ? x[i] : 0;
  return i < HEAD ? 2 * x[i] * x[i + 1] * slope : slope;
}

int main(void) {
  static double x[N], y[N], dx[2][N], dy[2][N];
  omp_set_num_threads(3);
  for (int i = 0; i < N; i++) x[i] = 1 + 0.01 * i;

  dy[0][1] = dy[1][N - 1] = 1;
  __ad_reverse_lanes(2, model, AD_LANES(x, dx), AD_LANES(y, dy));
  for (int j = 0; j < N; j++) EXPECT(dx[0][j], entry(x, 1, j)), EXPECT(dx[1][j], entry(x, N - 1, j));

  struct ad_sparse J = {0};
  __ad_sparse_jacobian(&J, model, AD_IN(x, N), AD_OUT(y, N));
  EXPECT(y[0], pow(x[0] * x[1], 2));
  EXPECT(J.row_start[N], HEAD * (HEAD + 1) + 2 * (N - 1 - HEAD) + N);
  for (int i = 0; i < N; i++)
    for (int k = J.row_start[i]; k < J.row_start[i + 1]; k++) EXPECT(J.value[k], entry(x, i, J.column[k]));
  ad_sparse_free(&J);
  return failures != 0;
}
