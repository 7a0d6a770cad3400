// Whole matrices against closed forms: more columns than lanes, either mode, and functions that change their arrays.
#include "sweeps.h"

static int calls;
// y[i] += sum over j of sin((i + 1) x[j]), which spoils x on the way.
static void waves(double *x, int n, double *y, int m) {
  calls++;
  if (n) x[0] = counted(x[0]);
  for (int j = 0; j < n; j++) {
    for (int i = 0; i < m; i++) y[i] += sin((i + 1) * x[j]);
    x[j] = -1;
  }
}

static void check_waves(int n, int m, int expected) {
  double x[n + 1], y[m + 1], J[m * n + 1];
  for (int j = 0; j < n; j++) x[j] = 0.1 * j;
  for (int i = 0; i < m; i++) y[i] = 1;
  calls = sweeps = 0;
  __ad_jacobian(J, waves, AD_IN(x, n), n, AD_OUT(y, m), m);
  EXPECT(calls, 1), EXPECT(sweeps, n ? expected : 0);
  for (int i = 0; i < m; i++) {
    double value = 1;
    for (int j = 0; j < n; j++) EXPECT(J[i * n + j], (i + 1) * cos((i + 1) * 0.1 * j)), value += sin((i + 1) * 0.1 * j);
    EXPECT(y[i], value);
  }
}

enum { N = 11 };
static double rosenbrock(const double *x, int n, double a) {
  double sum = 0;
  for (int i = 0; i + 1 < n; i++) sum += a * pow(x[i + 1] - x[i] * x[i], 2) + (1 - x[i]) * (1 - x[i]);
  return sum;
}
static void add_cost(const double *x, double *cost) { *cost += rosenbrock(x, N, 100); }

static void check_second_order(void) {
  static const double x[N] = {-1.2, 1, 0.5, 0.25, 0, 2, 1, 1, 3, -1, 0.75};
  double g[N], H[N][N], also[N][N], v[N], Hv[N], value = rosenbrock(x, N, 100), cost = 7;
  for (int i = 0; i < N; i++) g[i] = NAN, v[i] = i - 2.5;
  EXPECT(__ad_gradient(g, rosenbrock, AD_IN(x, N), N, 100), value);
  EXPECT(__ad_hessian(H, rosenbrock, AD_IN(x, N), N, 100), value);
  EXPECT(__ad_hessian_vector(Hv, v, rosenbrock, AD_IN(x, N), N, 100), value);
  EXPECT(__ad_hessian(also, add_cost, AD_IN(x, N), AD_OUT(&cost, 1)), value + 7);
  EXPECT(cost, value + 7);
  for (int i = 0; i < N; i++) {
    double product = 0, next = i + 1 < N ? x[i + 1] - x[i] * x[i] : 0;
    EXPECT(g[i], (i + 1 < N ? -400 * x[i] * next - 2 * (1 - x[i]) : 0) + (i ? 200 * (x[i] - x[i - 1] * x[i - 1]) : 0));
    for (int j = 0; j < N; j++) {
      double diagonal = (i + 1 < N ? 800 * x[i] * x[i] - 400 * next + 2 : 0) + (i ? 200 : 0);
      double want = i == j ? diagonal : abs(i - j) == 1 ? -400 * x[i < j ? i : j] : 0;
      EXPECT(H[i][j], want), EXPECT(also[i][j], want);
      product += want * v[j];
    }
    EXPECT(Hv[i], product);
  }
}

static void step(float *u) { u[0] *= u[1], u[1] += u[0]; }
static void shifted(const double *x, double *y) { y[0] = x[0] * x[1], y[1] = x[1] + x[0]; }

static void polar(const double *x, double *y) { y[0] = x[0] * cos(x[1]), y[1] = x[0] * sin(x[1]); }
static double area_ratio(const double *x) {
  double y[2], J[2][2];
  __ad_jacobian(J, polar, AD_IN(x, 2), AD_OUT(y, 2));
  return (J[0][0] * J[1][1] - J[0][1] * J[1][0]) * x[1];
}
REQUESTS(area_ratio)

int main(void) {
  check_waves(3, 20, 1), check_waves(19, 20, 3), check_waves(60, 9, 2), check_waves(0, 2, 1), check_waves(40, 0, 1);
  check_second_order();

  float u[] = {2, 3}, F[2][2];
  __ad_jacobian(F, step, AD_INOUT(u, 2));
  EXPECT(F[0][0], 3), EXPECT(F[0][1], 2), EXPECT(F[1][0], 3), EXPECT(F[1][1], 3), EXPECT(u[1], 9);

  double z[] = {2, 3, 0}, J[4];
  __ad_jacobian(J, shifted, AD_IN(z, 2), AD_OUT(z + 1, 2));
  EXPECT(J[0], 3), EXPECT(J[1], 2), EXPECT(J[2], 4), EXPECT(J[3], 2);

  CHECK(area_ratio, 2, AT(1.5, 0.7), GRADIENT(0.7, 1.5));
  return failures != 0;
}
