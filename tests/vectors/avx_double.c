// AVX and AVX2, on four doubles.
// flags: -mavx2 -mfma
// opt: -O0 -O2
// processor: x86_64
#include "lists.h"

typedef double real;
#define FEATURE "avx2"
#define V(name) _mm256_##name##_pd
#define REALS _mm256_castsi256_pd
#define INTEGERS(array) _mm256_loadu_si256((void *)array)
#define NARROW_INDICES _mm_loadu_si128((void *)indices)
#define EACH_INTRINSIC(X) \
  BEFORE_AVX_512(X) \
  IS(X, V(permute4x64)(P, 0x4b)) IS(X, V(permute2f128)(P, Q, 0x83)) IS(X, V(i64gather)(p, INTEGERS(wide_indices), 8)) \
  IS(X, V(mask_i64gather)(Q, p, INTEGERS(wide_indices), R, 8))
#include "intrinsics.h"
