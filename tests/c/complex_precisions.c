// float complex travels as a vector of two, and long double complex through memory and the x87 stack.
#include "case.h"
#include <complex.h>

#define DEFINE(name, real, suffix)                                                                       \
  NOINLINE static real complex name##_step(real complex z, real complex c) { return z * z / (c + 2) + c; } \
  static double name(const double *x) {                                                                  \
    real complex z[3] = {(real)x[0] + (real)x[1] * I};                                                   \
    for (int i = 1; i < 3; i++) z[i] = name##_step(csin##suffix(z[i - 1]), cexp##suffix((real)x[2] * I)); \
    return cabs##suffix(z[2]) + cimag##suffix(csqrt##suffix(z[1]));                                      \
  }
DEFINE(in_float, float, f)
DEFINE(in_double, double, )
DEFINE(in_long_double, long double, l)
REQUESTS(in_float)
REQUESTS(in_long_double)

int main(void) {
  const double x[3] = {0.5, 0.25, 0.75};
#define TRUTH GRADIENT(slope(in_double, x, 3, 0), slope(in_double, x, 3, 1), slope(in_double, x, 3, 2))
  CHECK(in_float, 3, AT(0.5, 0.25, 0.75), TRUTH, TOLERANCE(1e-5));
  CHECK(in_long_double, 3, AT(0.5, 0.25, 0.75), TRUTH);
  return failures != 0;
}
