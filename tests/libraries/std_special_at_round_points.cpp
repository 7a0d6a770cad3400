// The standard library's functions are smooth at the round arguments for which it has shortcuts.
// J1'(0) = I1'(0) = 1/2, j1'(0) = 1/3, and P3'(1) = P3'(-1) = 6.
// flags: -std=c++17
#include "../case.h"
#include <cmath>
static double f(const double *x) {
  return std::cyl_bessel_j(1, x[0]) + std::cyl_bessel_i(1, x[1]) + std::sph_bessel(1, x[2]) + std::legendre(3, x[3]) +
         std::legendre(3, x[4]);
}
CASE(5, AT(0, 0, 0, 1, -1), GRADIENT(0.5, 0.5, 1 / 3., 6, 6))
