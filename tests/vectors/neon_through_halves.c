// The intrinsics for half precision return their reals as integers.
// processor: aarch64
// opt: -O2
#include "case.h"
#include <arm_neon.h>

static double f(const double *x) {
  float32x4_t four = vcvt_f32_f16(vcvt_f16_f32((float32x4_t){x[0], x[1]}));
  return four[0] * four[1];
}
CASE(2, AT(1.5, 2), GRADIENT(2, 1.5))
