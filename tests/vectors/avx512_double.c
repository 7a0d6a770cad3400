// AVX-512, on eight doubles and on shorter registers.
// flags: -mavx512f -mavx512dq -mavx512vl -mfma
// opt: -O0 -O2
// processor: x86_64
#include "lists.h"

typedef double real;
#define FEATURE "avx512vl"
#define V(name) _mm512_##name##_pd
#define REALS _mm512_castsi512_pd
#define INTEGERS(array) _mm512_loadu_si512(array)
#define NARROW_INDICES _mm256_loadu_si256((void *)indices)
#define COMPARE _mm512_cmp_pd_mask
#define CLASSIFY _mm512_fpclass_pd_mask
#define EACH_INTRINSIC(X) \
  AVX_512(X) \
  IS(X, V(i64gather)(INTEGERS(wide_indices), p, 8)) X(V(i64scatter)(out, INTEGERS(wide_indices), P, 8)) \
  IS(X, REALS(_mm512_alignr_epi64(_mm512_castpd_si512(P), _mm512_castpd_si512(Q), 3))) \
  X(_mm256_mask_storeu_pd(out, mask, _mm256_mmask_i32gather_pd(_mm256_loadu_pd(q), mask >> 2, _mm_loadu_si128((void *)indices), p, 8))) \
  X(_mm_storeu_pd(out, _mm_mask_load_sd(_mm_loadu_pd(r), mask, p)))
#include "intrinsics.h"
