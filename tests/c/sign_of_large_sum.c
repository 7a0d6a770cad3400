// A sum with a large power of two is no rounding if only its sign or its exponent is looked at.
#include "case.h"

static double f(const double *x) {
  float mass = (float)(x[0] * 1e7) + 0x1p24f;
  union { double real; uint64_t bits; } sum = {x[1] * 1e20 + 0x1p64};
  int is_finite = (sum.bits >> 52 & 0x7ff) != 0x7ff && ((uint32_t)(sum.bits >> 32) & 0x7ff00000) != 0;
  return (signbit(mass) ? 0 : mass * 1e-7) + (is_finite ? sum.real * 2e-20 : 0);
}
CASE(2, AT(1.5, 1.25), GRADIENT(1, 2), TOLERANCE(1e-5))
