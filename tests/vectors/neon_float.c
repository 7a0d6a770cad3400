// NEON, on four floats.
// processor: aarch64
// flags: -march=armv8.3-a
// opt: -O0 -O2
#include "neon.h"

typedef float real;
#define V(name) v##name##_f32
#define MANY(count) float32x4x##count##_t
#define BITS vreinterpretq_u32_f32
#define REALS vreinterpretq_f32_u32
#define EACH_INTRINSIC(X) \
  EACH_OF_BOTH(X) \
  IS(X, vld1q_f32_x4(p).val[3]) X(vst1q_f32_x2(out, PAIR)) X(vst1_f32(out, vpadd_f32(vget_low_f32(P), vget_high_f32(Q)))) \
  IS(X, vrev64q_f32(P)) X(vst1_f32(out, vcvtx_f32_f64(vcvt_high_f64_f32(P)))) IS(X, P * vcvtq_f32_s32(vcvtq_s32_f32(Q))) \
  IS(X, (float32x4_t)vqtbl1q_u8((uint8x16_t)P, (uint8x16_t){8, 9, 10, 11, 0, 1, 2, 3, 12, 13, 14, 15, 99, 99, 99, 99}))
#include "intrinsics.h"
