/* Models of complex arithmetic. Each value comes from the library, and each derivative from a real formula. */
#define _GNU_SOURCE
#include "model.h"
#include "pairs.h"

#define COMPLEX_LIKE(real, value, formula) PAIR(real, LIKE(RE(value), RE(formula)), LIKE(IM(value), IM(formula)))

#define UNARY(real, f, name, expression)           \
  real complex MODEL(name##f)(real complex z) {    \
    real complex w = name##f(z), by = expression;  \
    return COMPLEX_LIKE(real, w, by);              \
  }

/* Inside a formula, another complex function stands for its own model. `w` is the constant value of the result, so
 * that the inverse functions can tell which branch it lies on. */
#define MODELS(real, f, letter)                                                                              \
  PRODUCTS(real, f)                                                                                          \
  /* Scaled by a constant, so that the squares neither overflow nor vanish. */                               \
  static real complex over##f(real complex a, real complex b) {                                              \
    real scale = LIKE(1 / (fabs##f(RE(b)) + fabs##f(IM(b))), 0), c = RE(b) * scale, d = IM(b) * scale;       \
    return times##f(a, PAIR(real, c, -d)) * (scale / (c * c + d * d));                                       \
  }                                                                                                          \
  static real complex turn##f(real complex z) { return PAIR(real, -IM(z), RE(z)); }                          \
  static real complex unturn##f(real complex z) { return PAIR(real, IM(z), -RE(z)); }                        \
  static real complex flip##f(real complex z) { return PAIR(real, 1 - RE(z), -IM(z)); }                      \
  real complex __mul##letter##c3(real, real, real, real), __div##letter##c3(real, real, real, real);         \
  real complex MODEL(__mul##letter##c3)(real a, real b, real c, real d) {                                    \
    real complex w = __mul##letter##c3(a, b, c, d), by = times##f(PAIR(real, a, b), PAIR(real, c, d));       \
    return COMPLEX_LIKE(real, w, by);                                                                        \
  }                                                                                                          \
  real complex MODEL(__div##letter##c3)(real a, real b, real c, real d) {                                    \
    real complex w = __div##letter##c3(a, b, c, d), by = over##f(PAIR(real, a, b), PAIR(real, c, d));        \
    return COMPLEX_LIKE(real, w, by);                                                                        \
  }                                                                                                          \
  real MODEL(cabs##f)(real complex z) { return hypot##f(RE(z), IM(z)); }                                     \
  real MODEL(carg##f)(real complex z) { return atan2##f(IM(z), RE(z)); }                                     \
  real MODEL(creal##f)(real complex z) { return RE(z); }                                                     \
  real MODEL(cimag##f)(real complex z) { return IM(z); }                                                     \
  real complex MODEL(conj##f)(real complex z) { return ~z; }                                                 \
  UNARY(real, f, cproj, z)                                                                                   \
  UNARY(real, f, cexp, PAIR(real, cos##f(IM(z)), sin##f(IM(z))) * exp##f(RE(z)))                             \
  UNARY(real, f, clog, PAIR(real, log##f(cabs##f(z)), carg##f(z)))                                           \
  UNARY(real, f, clog10, clog##f(z) / log##f(10))                                                            \
  UNARY(real, f, csqrt, PAIR(real, cos##f(carg##f(z) / 2), sin##f(carg##f(z) / 2)) * sqrt##f(cabs##f(z)))    \
  UNARY(real, f, csinh, PAIR(real, sinh##f(RE(z)) * cos##f(IM(z)), cosh##f(RE(z)) * sin##f(IM(z))))          \
  UNARY(real, f, ccosh, PAIR(real, cosh##f(RE(z)) * cos##f(IM(z)), sinh##f(RE(z)) * sin##f(IM(z))))          \
  UNARY(real, f, ctanh, over##f(PAIR(real, tanh##f(RE(z)) * cos##f(IM(z)), sin##f(IM(z))),                   \
                                PAIR(real, cos##f(IM(z)), tanh##f(RE(z)) * sin##f(IM(z)))))                  \
  UNARY(real, f, csin, unturn##f(csinh##f(turn##f(z))))                                                      \
  UNARY(real, f, ccos, ccosh##f(turn##f(z)))                                                                 \
  UNARY(real, f, ctan, unturn##f(ctanh##f(turn##f(z))))                                                      \
  UNARY(real, f, catanh, (clog##f(z + 1) - clog##f(flip##f(z))) / 2)                                         \
  UNARY(real, f, catan, unturn##f(catanh##f(turn##f(z))))                                                    \
  UNARY(real, f, cacosh, clog##f(z + times##f(csqrt##f(z + 1), csqrt##f(z - 1))))                            \
  UNARY(real, f, cacos, signbit(IM(w)) ? unturn##f(cacosh##f(z)) : turn##f(cacosh##f(z)))                    \
  UNARY(real, f, casin, -cacos##f(z))                                                                        \
  UNARY(real, f, casinh, turn##f(casin##f(unturn##f(z))))                                                    \
  real complex MODEL(cpow##f)(real complex z, real complex power) {                                          \
    real complex w = cpow##f(z, power), by = cexp##f(times##f(power, clog##f(z)));                           \
    if (ad_stop(RE(z)) == 0 && ad_stop(IM(z)) == 0) by = power_of_zero##f(z, power);                         \
    return COMPLEX_LIKE(real, w, by);                                                                        \
  }
EACH_PRECISION(MODELS)
