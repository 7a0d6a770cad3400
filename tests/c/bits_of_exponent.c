// As fdlibm does, the high word is read to classify a value, and a power of two is built from an integer.
#include "case.h"

static double f(const double *x) {
  union { double number; uint64_t bits; uint32_t word[2]; } u = {x[0] * x[1]}, scale;
  int exponent = (u.word[1] >> 20 & 0x7ff) - 1023, is_negative = u.bits >> 63;
  scale.bits = (uint64_t)(1023 - exponent) << 52;
  return u.number * scale.number * (is_negative ? 3 : 5) + exponent * x[0];
}
CASE(2, AT(7, -1.3))
