// Adding a shifter and taking it away again rounds, with slope 0. Any other sum with a large constant has the slope 1.
// processor: x86_64
#include "case.h"
#include <emmintrin.h>

static double through_volatile(const double *x) {
  volatile double shifted = x[0] + 0x1p52;
  return (shifted - 0x1p52) * x[0];
}
static double by_sign(const double *x) {
  double shifter = copysign(0x1p52, x[0]);
  return ((x[0] + shifter) - shifter) * x[0];
}
static double by_sign_bits(const double *x) {
  __m128 v = _mm_set1_ps(x[0]), shifter = _mm_or_ps(_mm_and_ps(v, _mm_set1_ps(-0.0f)), _mm_set1_ps(0x1p23f));
  return _mm_cvtss_f32(_mm_sub_ps(_mm_add_ps(v, shifter), shifter)) * x[0];
}
static double from_table(const double *x) {
  static const double shifters[] = {0x1p52, -0x1p52};
  int sign = x[0] < 0;
  volatile double shifted = shifters[sign] + x[0];
  return (shifted - shifters[sign]) * x[0];
}
static double from_variable(const double *x) {
  static volatile double shifter = 0x1.8p52;
  return ((x[0] + shifter) - shifter) * x[0];
}
static double downwards(const double *x) { return ((x[0] - 0x1p52) + 0x1p52) * x[0]; }
static double by_bits(const double *x) {
  union { float real; int32_t bits; } power = {(float)x[0] + (0x1.8p23f + 127)};
  power.bits = (uint32_t)power.bits << 23;
  return power.real * x[0];
}
static double there_and_back(const double *x) { return ((1e19 + 1e18 * x[0]) - 1e19) * 1e-18; }
static double power_of_two_added(const double *x) { return (0x1p52 + 0x1p50 * x[0]) * 0x1p-50; }
static double difference_of_squares(const double *x) { return (0x1p60 * x[0] + 0x1p60) * (0x1p60 * x[0] - 0x1p60) * 0x1p-120; }

REQUESTS(through_volatile)
REQUESTS(by_sign)
REQUESTS(by_sign_bits)
REQUESTS(from_table)
REQUESTS(from_variable)
REQUESTS(downwards)
REQUESTS(by_bits)
REQUESTS(there_and_back)
REQUESTS(power_of_two_added)
REQUESTS(difference_of_squares)
int main(void) {
  CHECK(through_volatile, 1, AT(5.25), GRADIENT(5));
  CHECK(by_sign, 1, AT(-5.25), GRADIENT(-5));
  CHECK(by_sign_bits, 1, AT(-5.25), GRADIENT(-5));
  CHECK(from_table, 1, AT(-5.25), GRADIENT(-5));
  CHECK(from_variable, 1, AT(-5.25), GRADIENT(-5));
  CHECK(downwards, 1, AT(-5.25), GRADIENT(-5));
  CHECK(by_bits, 1, AT(3.25), GRADIENT(8));
  CHECK(there_and_back, 1, AT(1.5));
  CHECK(power_of_two_added, 1, AT(1.5));
  CHECK(difference_of_squares, 1, AT(1.5));
  return failures != 0;
}
