/* Functions of the C library that the devices' libraries lack, in terms of those that they have. These are linked in
 * once requests are met, so they only give values. Complex infinities are not treated as C's annex G asks. */
#include <complex.h>
#include <math.h>

#define PAIR(real, re, im) __builtin_complex((real)(re), (real)(im))

#define FUNCTIONS(real, f, letter)                                                                     \
  real complex __mul##letter##c3(real a, real b, real c, real d) { return PAIR(real, a * c - b * d, a * d + b * c); } \
  /* Scaled, so that the squares neither overflow nor vanish. */                                       \
  real complex __div##letter##c3(real a, real b, real c, real d) {                                     \
    real size = fmax##f(fabs##f(c), fabs##f(d)), u = c / size, v = d / size, norm = c * u + d * v;     \
    return PAIR(real, (a * u + b * v) / norm, (b * u - a * v) / norm);                                 \
  }                                                                                                    \
  real cabs##f(real complex z) { return hypot##f(__real__ z, __imag__ z); }                            \
  real carg##f(real complex z) { return atan2##f(__imag__ z, __real__ z); }                            \
  real complex cexp##f(real complex z) {                                                               \
    return PAIR(real, exp##f(__real__ z) * cos##f(__imag__ z), exp##f(__real__ z) * sin##f(__imag__ z)); \
  }                                                                                                    \
  real complex clog##f(real complex z) { return PAIR(real, log##f(cabs##f(z)), carg##f(z)); }          \
  real complex csqrt##f(real complex z) {                                                              \
    real x = __real__ z, y = __imag__ z, large = sqrt##f(fabs##f(x) / 2 + cabs##f(z) / 2);             \
    real small = large == 0 ? 0 : fabs##f(y) / (2 * large);                                            \
    return PAIR(real, x < 0 ? small : large, copysign##f(x < 0 ? large : small, y));                   \
  }                                                                                                    \
  real modf##f(real x, real *whole) { return *whole = trunc##f(x), copysign##f(isinf(x) ? 0 : x - *whole, x); } \
  real frexp##f(real x, int *exponent) { return *exponent = x == 0 || !isfinite(x) ? 0 : ilogb##f(x) + 1, ldexp##f(x, -*exponent); }

FUNCTIONS(float, f, s)
FUNCTIONS(double, , d)
