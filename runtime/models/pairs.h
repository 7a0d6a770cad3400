/* Complex numbers as pairs of reals, with none of the tests that the compiler's own product makes. */
#pragma once
#include "../../c-headers/ad.h"

#include <complex.h>
#include <math.h>

#define RE(z) __real__(z)
#define IM(z) __imag__(z)
#define PAIR(real, re, im) __builtin_complex((real)(re), (real)(im))
#define COMPLEX(real) __typeof__(PAIR(real, 0, 0))

#define PRODUCTS(real, f)                                                                                    \
  static COMPLEX(real) times##f(COMPLEX(real) a, COMPLEX(real) b) {                                          \
    return PAIR(real, RE(a) * RE(b) - IM(a) * IM(b), RE(a) * IM(b) + IM(a) * RE(b));                         \
  }                                                                                                          \
  /* The polar form has no slopes where z is 0. A small whole power is a product. The derivatives of any     \
   * other vanish below its order and are not finite from there on, like those of a real power. */           \
  static COMPLEX(real) power_of_zero##f(COMPLEX(real) z, COMPLEX(real) power) {                              \
    real order = ad_stop(RE(power)), whole = ceil##f(order);                                                 \
    if (order != whole || ad_stop(IM(power)) != 0 || order < 0 || order > 16) {                              \
      real steep = pow##f(RE(z), whole - (real)0.5) + pow##f(IM(z), whole - (real)0.5);                      \
      return PAIR(real, steep, steep);                                                                       \
    }                                                                                                        \
    COMPLEX(real) product = 1;                                                                               \
    for (int left = order; left > 0; left--) product = times##f(product, z);                                 \
    return product;                                                                                          \
  }
