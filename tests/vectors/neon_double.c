// NEON, on two doubles.
// processor: aarch64
// flags: -march=armv8.3-a
// opt: -O0 -O2
#include "neon.h"

typedef double real;
#define V(name) v##name##_f64
#define MANY(count) float64x2x##count##_t
#define BITS vreinterpretq_u64_f64
#define REALS vreinterpretq_f64_u64
#define EACH_INTRINSIC(X) \
  EACH_OF_BOTH(X) \
  IS(X, vld1q_f64_x2(p).val[1]) X(vst1q_f64_x3(out, THREE)) X(*out = vabdd_f64(*p, *q)) X(*out = vpaddd_f64(P)) \
  IS(X, P * vcvtq_f64_s64(vcvtnq_s64_f64(Q)))
#include "intrinsics.h"
