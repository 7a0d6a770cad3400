// AVX-512, on sixteen floats and on shorter registers.
// flags: -mavx512f -mavx512dq -mavx512vl -mfma
// opt: -O0 -O2
// processor: x86_64
#include "lists.h"

typedef float real;
#define FEATURE "avx512vl"
#define V(name) _mm512_##name##_ps
#define REALS _mm512_castsi512_ps
#define INTEGERS(array) _mm512_loadu_si512(array)
#define NARROW_INDICES INTEGERS(indices)
#define COMPARE _mm512_cmp_ps_mask
#define CLASSIFY _mm512_fpclass_ps_mask
#define EACH_INTRINSIC(X) \
  AVX_512(X) \
  IS(X, _mm512_shuffle_f32x4(P, Q, 0x4e)) \
  X(_mm256_storeu_ps(out, _mm512_cvtpd_ps(_mm512_cvtps_pd(_mm256_loadu_ps(p))))) \
  X(_mm256_storeu_ps(out, _mm512_i64gather_ps(INTEGERS(wide_indices), p, 4))) \
  X(_mm_mask_i64scatter_ps(out, mask, _mm_loadu_si128((void *)wide_indices), _mm_loadu_ps(p), 4)) \
  X(_mm_storeu_ps(out, _mm_mask_add_ss(_mm_loadu_ps(r), mask, _mm_loadu_ps(p), _mm_loadu_ps(q)))) \
  X(_mm_storeu_ps(out, _mm_mask_sqrt_ss(_mm_loadu_ps(r), mask, _mm_loadu_ps(p), _mm_set1_ps(*q * *q)))) \
  X(_mm_storeu_ps(out, _mm_mask_max_ss(_mm_loadu_ps(r), mask, _mm_loadu_ps(p), _mm_loadu_ps(q))))
#include "intrinsics.h"
