// The special functions of C++17 keep two orders of derivatives where libstdc++ takes a shortcut or ends a sum early.
// flags: -std=c++20
#include "orders.h"

#include <cmath>

static unsigned l, m;
static double order;

static double lerp(const double *x) { return std::lerp(x[0], x[1], x[2]); }
static double length(const double *x) { return std::hypot(x[0], x[1], x[2]); }
static double legendre(const double *x) { return std::legendre(l, x[0]); }
static double associated(const double *x) { return std::assoc_legendre(l, m, x[0]); }
static double spherical(const double *x) { return std::sph_legendre(l, m, x[0]); }
static double laguerre(const double *x) { return std::assoc_laguerre(l, m, x[0]) + std::laguerre(l, x[0]); }
static double hermite(const double *x) { return std::hermite(l, x[0]); }
static double sph_bessel(const double *x) { return std::sph_bessel(l, x[0]); }
static double sph_both(const double *x) { return std::sph_bessel(l, x[0]) + atan(std::sph_neumann(l, x[0])); }
static double first_kind(const double *x) { return std::cyl_bessel_j(order, x[0]) + 2 * std::cyl_bessel_i(order, x[0]); }
static double bessel_j(const double *x) { return std::cyl_bessel_j(x[0], x[1]); }
static double bessel_i(const double *x) { return std::cyl_bessel_i(x[0], x[1]) * exp(-x[1]); }
static double bessel_y(const double *x) { return std::cyl_neumann(x[0], x[1]); }
static double bessel_k(const double *x) { return std::cyl_bessel_k(x[0], x[1]); }
static double zeta(const double *x) { return std::riemann_zeta(x[0]); }
static double elliptic(const double *x) {
  return std::comp_ellint_1(x[0]) + 2 * std::comp_ellint_2(x[0]) + std::comp_ellint_3(x[0], x[1]) +
         std::ellint_1(x[0], x[2]) + 2 * std::ellint_2(x[0], x[2]) + std::ellint_3(x[0], x[1], x[2]);
}
static double others(const double *x) { return std::beta(x[0], x[1]) + std::expint(x[0]) + std::expint(-x[1]); }

template <class Real> static double in_precision(const double *x) {
  return std::cyl_bessel_j(Real(1), Real(x[0])) + std::legendre(3, Real(x[1])) + std::riemann_zeta(Real(x[2])) +
         std::lerp(Real(2), Real(5), Real(x[1]));
}
static double single(const double *x) { return in_precision<float>(x); }
static double extended(const double *x) { return in_precision<long double>(x); }
REQUESTS(single)
REQUESTS(extended)

int main() {
  for (double t : {0, 1}) TWO_ORDERS(lerp, {2, 5, t}), TWO_ORDERS(lerp, {5, 5, t}), TWO_ORDERS(lerp, {0, 5, t});
  TWO_ORDERS(length, {0, 0, 2}), TWO_ORDERS(length, {1, -1, 1});
  for (l = 0; l < 5; l++) {
    TWO_ORDERS(legendre, {1}), TWO_ORDERS(legendre, {-1}), TWO_ORDERS(hermite, {0});
    TWO_ORDERS(sph_bessel, {0}, ABOVE), TWO_ORDERS(sph_bessel, {1});
    for (m = 0; m < 5; m++) {
      if (m % 2 == 0) TWO_ORDERS(associated, {1}, BELOW), TWO_ORDERS(associated, {-1}, ABOVE);
      TWO_ORDERS(spherical, {0}, ABOVE), TWO_ORDERS(spherical, {M_PI}, BELOW), TWO_ORDERS(spherical, {0.1});
      TWO_ORDERS(laguerre, {0}, ABOVE);
    }
    order = l, TWO_ORDERS(first_kind, {0}, ABOVE);
  }
  for (double nu : {0.0, 0.5, 1.0, 1.5, 2.0, 2.5})
    for (double x : {1, 2, 3, 7}) {
      // Below x = 2 the second derivative of Y and K along a whole order is a known limit.
      int orders = x < 2 && nu == floor(nu) ? 1 : 2;
      Side side = nu ? BOTH : ABOVE;
      TWO_ORDERS(bessel_j, {nu, x}, side), TWO_ORDERS(bessel_i, {nu, x}, side);
      TWO_ORDERS(bessel_y, {nu, x}, side, orders), TWO_ORDERS(bessel_k, {nu, x}, side, orders);
    }
  // A continued fraction meets a denominator of 0 at some whole points, such as (1, 2) and (8, 12).
  for (double nu = 0.5; nu <= 12; nu += 0.5)
    for (double x = 2; x <= 30; x++) TWO_ORDERS(bessel_j, {nu, x}, BOTH, 1), TWO_ORDERS(bessel_y, {nu, x}, BOTH, 1);
  for (l = 0; l < 12; l++)
    for (double x = 1; x <= 30; x += 0.5) TWO_ORDERS(sph_both, {x}, BOTH, 1);
  TWO_ORDERS(bessel_j, {0.5, 2000}), TWO_ORDERS(bessel_y, {1.5, 2000});
  for (double s : {-20.0, -4.0, -2.0, -1.0, -0.5, 0.0, 0.5, 2.0, 3.0, 20.0}) TWO_ORDERS(zeta, {s});
  for (double k : {0.0, 0.5})
    for (double nu : {0.0, 0.25})
      for (double phi : {0.0, 1.0, M_PI / 2}) TWO_ORDERS(elliptic, {k, nu, phi});
  TWO_ORDERS(others, {1, 1}), TWO_ORDERS(others, {2, 3});
  CHECK(single, 3, AT(0, 1, 0), GRADIENT(0.5, 9, -log(2 * M_PI) / 2), TOLERANCE(1e-5));
  CHECK(extended, 3, AT(0, 1, 0), GRADIENT(0.5, 9, -log(2 * M_PI) / 2), TOLERANCE(1e-15));
  return failures != 0;
}
