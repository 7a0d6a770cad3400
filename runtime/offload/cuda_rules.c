/* Rules for the functions of CUDA's maths that C lacks, and for warp shuffles. They are stated as a user would state
 * them, so the values stay libdevice's own. `device/source/view.rs` gives the rest their names in C. */
#include "../../c-headers/ad.h"
#include "../models/model.h"

#include <math.h>
#include <stdbool.h>

#define HELPER __attribute__((always_inline)) static inline
#define PURE __attribute__((const, nothrow))
#define NV(name) __nv_##name

#define SLOPE(real, name, index, parameters, slope)                  \
  PURE real NV(name) parameters;                                     \
  static real name##_along_##index parameters { return (slope); }    \
  __AD_RULE(NV(name), name##_along_##index, 0, index);
#define BODY(type, name, parameters, ...)                  \
  __attribute__((nothrow)) type NV(name) parameters;       \
  static type name##_body parameters { __VA_ARGS__; }      \
  __AD_RULE(NV(name), name##_body, 0, __AD_WHOLE_BODY);
#define CONSTANT(type, name, real) PURE type NV(name)(real); __AD_RULE(NV(name), 0, 0, 0);

#pragma clang diagnostic ignored "-Wunused-parameter"

/* Arithmetic that is rounded in a given direction, and conversions. */
#define ROUNDED(real, letter, f, way)                                                                            \
  SLOPE(real, letter##add##way, 0, (real a, real b), 1) SLOPE(real, letter##add##way, 1, (real a, real b), 1)    \
  SLOPE(real, letter##sub##way, 0, (real a, real b), 1) SLOPE(real, letter##sub##way, 1, (real a, real b), -1)   \
  SLOPE(real, letter##mul##way, 0, (real a, real b), b) SLOPE(real, letter##mul##way, 1, (real a, real b), a)    \
  SLOPE(real, letter##div##way, 0, (real a, real b), 1 / b)                                                      \
  SLOPE(real, letter##div##way, 1, (real a, real b), -(a / b) / b)                                               \
  SLOPE(real, letter##rcp##way, 0, (real x), -(1 / x) / x)                                                       \
  SLOPE(real, letter##sqrt##way, 0, (real x), (real)0.5 / sqrt##f(x))                                            \
  FUSED(real, fma##f##way)                                                                                       \
  CONSTANT(int, real##2int##way, real) CONSTANT(int, real##2uint##way, real)                                     \
  CONSTANT(long, real##2ll##way, real) CONSTANT(long, real##2ull##way, real)
#define FUSED(real, name)                                                                             \
  SLOPE(real, name, 0, (real a, real b, real c), b) SLOPE(real, name, 1, (real a, real b, real c), a) \
  SLOPE(real, name, 2, (real a, real b, real c), 1)
#define EACH_ROUNDING(way)                                                                                   \
  ROUNDED(float, f, f, way) ROUNDED(double, d, , way) FUSED(float, fmaf_ieee##way)                           \
  BODY(float, double2float##way, (double x), return LIKE(NV(double2float##way)(ad_stop(x)), (float)x))
EACH_ROUNDING(_rn)
EACH_ROUNDING(_rz)
EACH_ROUNDING(_ru)
EACH_ROUNDING(_rd)

SLOPE(float, frsqrt_rn, 0, (float x), -0.5f * NV(frsqrt_rn)(x) / x)
BODY(float, saturatef, (float x), return fminf(fmaxf(x, 0), 1))

CONSTANT(int, isnanf, float) CONSTANT(int, isinff, float) CONSTANT(int, finitef, float) CONSTANT(int, signbitf, float)
CONSTANT(int, isnand, double) CONSTANT(int, isinfd, double) CONSTANT(int, isfinited, double) CONSTANT(int, signbitd, double)

union halves { double whole; struct { int low, high; }; };
BODY(int, double2loint, (double x), return (union halves){x}.low)
BODY(int, double2hiint, (double x), return (union halves){x}.high)
BODY(double, hiloint2double, (int high, int low), return (union halves){.low = low, high}.whole)

/* A length has the slope 0 at the origin, as `hypot` has. */
#define ALONG(real, name, index, side, parameters, arguments)                                                \
  SLOPE(real, name, index, parameters, ({ real length = NV(name) arguments; ad_stop(length) == 0 ? 0 : side / length; })) \
  INVERSE_ALONG(real, r##name, index, side, parameters, arguments)
#define INVERSE_ALONG(real, name, index, side, parameters, arguments) \
  SLOPE(real, name, index, parameters, ({ real inverse = NV(name) arguments; -side * inverse * inverse * inverse; }))
#define IN_THREE(real, f, index, side) ALONG(real, norm3d##f, index, side, (real a, real b, real c), (a, b, c))
#define IN_FOUR(real, f, index, side) ALONG(real, norm4d##f, index, side, (real a, real b, real c, real d), (a, b, c, d))

#define SPECIAL(real, f)                                                                                                  \
  PURE real NV(cospi##f)(real), NV(cyl_bessel_i1##f)(real);                                                               \
  SLOPE(real, sinpi##f, 0, (real x), (real)M_PI * NV(cospi##f)(x))                                                        \
  SLOPE(real, cospi##f, 0, (real x), -(real)M_PI * NV(sinpi##f)(x))                                                       \
  BODY(void, sincospi##f, (real x, real *sine, real *cosine), *sine = NV(sinpi##f)(x), *cosine = NV(cospi##f)(x))         \
  SLOPE(real, rcbrt##f, 0, (real x), -NV(rcbrt##f)(x) / 3 / x)                                                            \
  HELPER real bell##f(real x, real rate) { return exp##f(rate * x * x); }                                                 \
  SLOPE(real, erfinv##f, 0, (real x), (real)(1 / M_2_SQRTPI) * bell##f(NV(erfinv##f)(x), 1))                              \
  SLOPE(real, erfcinv##f, 0, (real x), (real)(-1 / M_2_SQRTPI) * bell##f(NV(erfcinv##f)(x), 1))                           \
  SLOPE(real, normcdf##f, 0, (real x), (real)(M_2_SQRTPI * M_SQRT1_2 / 2) * bell##f(x, -0.5))                             \
  SLOPE(real, normcdfinv##f, 0, (real x), (real)(2 * M_SQRT2 / M_2_SQRTPI) * bell##f(NV(normcdfinv##f)(x), 0.5))          \
  /* Far out, the two terms of this slope would cancel. */                                                                \
  SLOPE(real, erfcx##f, 0, (real x), ({                                                                                   \
          const bool is_far = ad_stop(x) > (sizeof x == 4 ? 4 : 10);                                                      \
          real inverse = 1 / (is_far ? x : 1), series = 1;                                                                \
          for (int k = 16; k > 1; k--) series = 1 - (k - (real)0.5) * inverse * inverse * series;                         \
          is_far ? (real)(-M_2_SQRTPI / 2) * inverse * inverse * series : 2 * x * NV(erfcx##f)(x) - (real)M_2_SQRTPI;     \
        }))                                                                                                               \
  SLOPE(real, cyl_bessel_i0##f, 0, (real x), NV(cyl_bessel_i1##f)(x))                                                     \
  SLOPE(real, cyl_bessel_i1##f, 0, (real x), ({                                                                           \
          real series = 1;                                                                                                \
          for (int k = 9; k > 0; k--) series = 1 + x * x / (4 * k * (k + 1)) * series;                                    \
          NV(cyl_bessel_i0##f)(x) - (fabs##f(ad_stop(x)) < 1 ? series / 2 : NV(cyl_bessel_i1##f)(x) / x);                 \
        }))                                                                                                               \
  INVERSE_ALONG(real, rhypot##f, 0, a, (real a, real b), (a, b)) INVERSE_ALONG(real, rhypot##f, 1, b, (real a, real b), (a, b)) \
  IN_THREE(real, f, 0, a) IN_THREE(real, f, 1, b) IN_THREE(real, f, 2, c)                                                 \
  IN_FOUR(real, f, 0, a) IN_FOUR(real, f, 1, b) IN_FOUR(real, f, 2, c) IN_FOUR(real, f, 3, d)                             \
  BODY(real, norm##f, (int count, const real *sides), real scale = 0, sum = 0;                                            \
       for (int i = 0; i < count; i++) scale = fmax##f(scale, fabs##f(ad_stop(sides[i])));                                \
       if (scale == 0 || isinf(scale)) scale = 1;                                                                         \
       for (int i = 0; i < count; i++) sum += (sides[i] / scale) * (sides[i] / scale);                                    \
       return scale * sqrt##f(sum))                                                                                       \
  BODY(real, rnorm##f, (int count, const real *sides), return 1 / NV(norm##f)(count, sides))                              \
  BODY(real, modf##f, (real x, real *whole), *whole = trunc##f(x); return copysign##f(isinf(x) ? 0 : x - *whole, x))      \
  BODY(real, frexp##f, (real x, int *exponent), int own; real fraction = NV(frexp##f)(ad_stop(x), &own);                  \
       return *exponent = own, LIKE(fraction, ldexp##f(x, -own)))                                                         \
  BODY(real, remquo##f, (real a, real b, int *quotient), int own; NV(remquo##f)(ad_stop(a), ad_stop(b), &own);            \
       return *quotient = own, remainder##f(a, b))                                                                        \
  CONSTANT(int, ilogb##f, real) CONSTANT(long, llrint##f, real) CONSTANT(long, llround##f, real)
SPECIAL(float, f)
SPECIAL(double, )

#include "shuffles.h"
