// Complex functions are analytic on the axes and at 0, and on a cut they have the slopes of the side that 0 is on.
#include "orders.h"

#include <complex>

using Complex = std::complex<double>;
static double mix(Complex w) { return w.real() + 0.375 * w.imag(); }

static double entire(const double *x) {
  Complex z(x[0], x[1]);
  return mix(exp(z) + 2.0 * sin(z) + cos(z) + 3.0 * sinh(z) + 5.0 * cosh(z) + tan(z) + 2.0 * tanh(z) + z / (z + 3.0) +
             proj(z) * conj(z) + norm(z) + pow(z, 3));
}
static double inverse(const double *x) {
  Complex z(x[0], x[1]);
  return mix(asin(z) + 3.0 * acos(z) + atan(z) + 2.0 * asinh(z) + 5.0 * atanh(z));
}
static double cut(const double *x) {
  Complex z(x[0], x[1]);
  return mix(sqrt(z) + log(z) + log10(z) + acosh(z) + abs(z) + arg(z));
}
static double real_power(const double *x) { return mix(pow(Complex(x[0], x[1]), x[2])); }
static double real_base(const double *x) { return mix(pow(x[0], Complex(x[1], x[2]))); }
static double power(const double *x) { return mix(pow(Complex(x[0], x[1]), Complex(x[2], x[3]))); }

static double whole;
static double power_of_zero(const double *x) {
  Complex z(x[0], x[1]);
  return mix(pow(z, whole) + 2.0 * pow(z, Complex(whole)));
}
static double slope_of_power(const double *x) { return Orders<power_of_zero>::along_mix(x); }

template <class Real> static double in_precision(const double *x) {
  return pow(std::complex<Real>(4, x[0]), Real(1.5)).imag();
}
static double single(const double *x) { return in_precision<float>(x); }
static double extended(const double *x) { return in_precision<long double>(x); }
REQUESTS(single)
REQUESTS(extended)

int main() {
  TWO_ORDERS(entire, {0, 0}), TWO_ORDERS(inverse, {0, 0});
  for (double t : {0.5, -0.5}) {
    TWO_ORDERS(entire, {t, 0}), TWO_ORDERS(entire, {0, t}), TWO_ORDERS(inverse, {t, 0}), TWO_ORDERS(inverse, {0, t});
    TWO_ORDERS(cut, {0, t});
    TWO_ORDERS(inverse, {4 * t, 0}, ABOVE), TWO_ORDERS(inverse, {4 * t, -0.0}, BELOW);
    TWO_ORDERS(inverse, {0, 4 * t}, ABOVE), TWO_ORDERS(inverse, {-0.0, 4 * t}, BELOW);
  }
  for (double t : {-2.0, -0.5, 0.5, 2.0}) TWO_ORDERS(cut, {t, 0}, ABOVE), TWO_ORDERS(cut, {t, -0.0}, BELOW);
  for (double p : {-1.0, 0.0, 0.5, 1.0, 2.0}) {
    TWO_ORDERS(real_power, {1, 0, p}), TWO_ORDERS(real_power, {2, 0, p}), TWO_ORDERS(real_power, {0, 2, p});
    TWO_ORDERS(real_power, {-2, 0, p}, ABOVE), TWO_ORDERS(real_power, {-2, -0.0, p}, BELOW);
    TWO_ORDERS(real_base, {1, p, 0}), TWO_ORDERS(real_base, {-2, p, 0});
    TWO_ORDERS(power, {1, 0, p, 0}), TWO_ORDERS(power, {0, 2, 0, p});
  }
  for (whole = 1; whole <= 4; whole++) TWO_ORDERS(power_of_zero, {0, 0}), TWO_ORDERS(slope_of_power, {0, 0});
  CHECK(single, 1, AT(0), GRADIENT(3), TOLERANCE(1e-6));
  CHECK(extended, 1, AT(0), GRADIENT(3), TOLERANCE(1e-15));
  return failures != 0;
}
