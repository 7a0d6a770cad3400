// The function reads the array that the request will overwrite with its result.
#include "case.h"
enum { N = 10 };
static double tilted(const double *x, const double *old_gradient) { return x[0] * x[0] + old_gradient[0] * x[0]; }
static void scaled(const double *x, double *y, const double *old_jacobian) {
  for (int i = 0; i < N; i++) y[i] = x[i] * x[i] / old_jacobian[0];
}
int main(void) {
  double x[N], y[N], g[1] = {5}, J[N * N] = {2};
  for (int i = 0; i < N; i++) x[i] = 3;
  double value = __ad_gradient(g, tilted, AD_IN(x, 1), g);
  EXPECT(value, 24);
  EXPECT(g[0], 11);
  __ad_jacobian(J, scaled, AD_IN(x, N), AD_OUT(y, N), J);
  EXPECT(J[0], 3);
  EXPECT(J[N * N - 1], 3);
  EXPECT(y[0], 4.5);
  return failures;
}
