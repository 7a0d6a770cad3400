// AVX and AVX2, on eight floats.
// flags: -mavx2 -mfma
// opt: -O0 -O2
// processor: x86_64
#include "lists.h"

typedef float real;
#define FEATURE "avx2"
#define V(name) _mm256_##name##_ps
#define REALS _mm256_castsi256_ps
#define INTEGERS(array) _mm256_loadu_si256((void *)array)
#define NARROW_INDICES INTEGERS(indices)
#define EACH_INTRINSIC(X) \
  BEFORE_AVX_512(X) \
  IS(X, V(div)(V(set1)(1), P)) IS(X, V(rcp)(P)) IS(X, V(dp)(P, Q, 0xe3)) IS(X, V(permutevar8x32)(P, INTEGERS(indices))) \
  IS(X, V(permute2f128)(P, Q, 0x21)) IS(X, V(insertf128)(P, V(extractf128)(Q, 1), 0)) IS(X, _mm256_broadcast_ss(q))
#include "intrinsics.h"
