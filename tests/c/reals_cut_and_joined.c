// A real is cut into pieces in registers and joined again. The pieces of its adjoint must be joined before they are added.
#include "case.h"
#include <stdint.h>

typedef float floats __attribute__((vector_size(16)));
typedef double doubles __attribute__((vector_size(16)));
typedef uint8_t bytes __attribute__((vector_size(16)));
typedef uint32_t words __attribute__((vector_size(16)));

#define bits_of(x) (union { float real; uint32_t bits; }){x}.bits
#define real_of(x) (union { uint32_t bits; float real; }){x}.real
static NOINLINE uint32_t same(uint32_t x) { return x; }

static double float_by_lanes(const double *x) {
  bytes b = (bytes)(floats){x[0], x[1], x[0], x[1]};
  floats y = (floats)(bytes){b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11]};
  return 1.1 * y[0] + 3.7 * y[1];
}
static double double_by_lanes(const double *x) {
  bytes b = (bytes)(doubles){x[0], x[1]};
  words w = (words)b;
  doubles y = (doubles)(bytes){b[8], b[9], b[10], b[11], b[12], b[13], b[14], b[15]}, z = (doubles)(words){0, 0, w[0], w[1]};
  return 1.1 * y[0] + 3.7 * z[1];
}
static double float_by_shifts(const double *x) {
  uint32_t u = bits_of(x[1]), low = same((uint16_t)u), high = same(u >> 16);
  return 1.1 * real_of((uint16_t)low | high << 16) + 3.7 * x[0];
}
static double float_by_masks(const double *x) {
  uint32_t u = bits_of(x[1]), high = u & 0xffff0000;
  return 1.1 * real_of((u & 0xffff) | same(high >> 16) << 16) + 3.7 * x[0];
}
// The leading digits alone are a rounding, whose slope is 0.
static double leading_digits(const double *x) {
  float whole = x[1], high = real_of(bits_of(whole) & 0xfffff000);
  return high * high + (whole - high) * (whole + high) + 3.7 * x[0];
}
static double float_by_shuffles(const double *x) {
  bytes b = (bytes)(floats){x[0], x[1]};
  bytes even = __builtin_shufflevector(b, b, 0, 2, 4, 6, 8, 10, 12, 14, 0, 0, 0, 0, 0, 0, 0, 0);
  bytes odd = __builtin_shufflevector(b, b, 1, 3, 5, 7, 9, 11, 13, 15, 1, 1, 1, 1, 1, 1, 1, 1);
  floats y = (floats)__builtin_shufflevector(even, odd, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  return 1.1 * y[1] + 3.7 * y[0];
}

REQUESTS(float_by_lanes)
REQUESTS(double_by_lanes)
REQUESTS(float_by_shifts)
REQUESTS(float_by_masks)
REQUESTS(leading_digits)
REQUESTS(float_by_shuffles)

int main(void) {
  CHECK(float_by_lanes, 2, AT(0.3, 1.7), GRADIENT(3.7, 1.1), TOLERANCE(1e-6));
  CHECK(double_by_lanes, 2, AT(0.3, 1.7), GRADIENT(3.7, 1.1));
  CHECK(float_by_shifts, 2, AT(0.3, 1.7), GRADIENT(3.7, 1.1), TOLERANCE(1e-6));
  CHECK(float_by_masks, 2, AT(0.3, 1.7), GRADIENT(3.7, 1.1), TOLERANCE(1e-6));
  CHECK(leading_digits, 2, AT(0.3, 1.7), GRADIENT(3.7, 3.4), TOLERANCE(1e-6));
  CHECK(float_by_shuffles, 2, AT(0.3, 1.7), GRADIENT(3.7, 1.1), TOLERANCE(1e-6));
  return failures != 0;
}
