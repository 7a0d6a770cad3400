// A function with a formula still throws as it did, and serves whole Jacobians and offloads like any other.
// flags: -std=c++20 -g
#include "../case.h"

#include <cmath>
#include <complex>
#include <stdexcept>

static double caught(const double *x) {
  try {
    return std::sph_bessel(1, x[0]);
  } catch (const std::domain_error &) {
    return 2 * x[0];
  }
}
REQUESTS(caught)

static double cost(const double *x) {
  return std::lerp(x[0], 5.0, x[1]) + std::pow(std::complex<double>(4, x[2]), 1.5).imag() + std::legendre(3, x[1]);
}

static double blend(double t) { return std::lerp(2.0, 5.0, t) + std::pow(std::complex<double>(4, t - 1), 1.5).imag(); }
static double term(long i, const double *t, double *dt) { return __ad_reverse(blend, AD_WRT(t[i], &dt[i])); }

int main() {
  CHECK(caught, 1, AT(-1));
  CHECK(caught, 1, AT(0), GRADIENT(1 / 3.0));

  double x[] = {2, 1, 0}, hessian[9], t[] = {1}, dt[] = {0};
  __ad_hessian(hessian, cost, AD_IN(x, 3));
  EXPECT(hessian[1], -1);
  EXPECT(hessian[4], 15);
  ad_sparse jacobian = {};
  __ad_sparse_jacobian(&jacobian, +[](const double *x, double *y) { *y = cost(x); }, AD_IN(x, 3), AD_OUT(t, 1));
  EXPECT(jacobian.value[1], 9);
  EXPECT(jacobian.value[2], 3);
  ad_sparse_free(&jacobian);

  t[0] = 1;
  __ad_offload(term, 1, AD_IN(t, 1), AD_INOUT(dt, 1));
  EXPECT(dt[0], 6);
  return failures != 0;
}
