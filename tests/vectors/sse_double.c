// SSE and its successors, on two doubles.
// flags: -mavx2 -mfma
// opt: -O0 -O2
// processor: x86_64
#include "lists.h"

typedef double real;
#define FEATURE "avx2"
#define V(name) _mm_##name##_pd
#define REALS _mm_castsi128_pd
#define INTEGERS(array) _mm_loadu_si128((void *)array)
#define NARROW_INDICES INTEGERS(indices)
#define EACH_INTRINSIC(X) \
  BEFORE_AVX_512(X) \
  IS(X, V(dp)(P, Q, 0x31)) IS(X, _mm_sqrt_sd(Q, POSITIVE)) IS(X, _mm_min_sd(P, Q)) IS(X, _mm_fnmsub_sd(P, Q, R)) \
  IS(X, V(loadh)(P, q)) IS(X, V(loaddup)(q)) IS(X, V(i64gather)(p, INTEGERS(wide_indices), 8)) \
  IS(X, V(mul)(P, _mm_cvtepi32_pd(_mm_cvttpd_epi32(Q))))
#include "intrinsics.h"
