// SSE and its successors, on four floats.
// flags: -mavx2 -mfma
// opt: -O0 -O2
// processor: x86_64
#include "lists.h"

typedef float real;
#define FEATURE "avx2"
#define V(name) _mm_##name##_ps
#define REALS _mm_castsi128_ps
#define INTEGERS(array) _mm_loadu_si128((void *)array)
#define NARROW_INDICES INTEGERS(indices)
#define EACH_INTRINSIC(X) \
  BEFORE_AVX_512(X) \
  IS(X, V(div)(V(set1)(1), P)) IS(X, V(rcp)(P)) IS(X, V(div)(V(set1)(1), V(sqrt)(POSITIVE))) IS(X, V(rsqrt)(POSITIVE)) \
  IS(X, _mm_move_ss(P, V(div)(V(set1)(1), P))) IS(X, _mm_rcp_ss(P)) IS(X, V(dp)(P, Q, 0x75)) IS(X, V(insert)(P, Q, 0x91)) \
  IS(X, _mm_add_ss(P, Q)) IS(X, _mm_div_ss(P, Q)) IS(X, _mm_sqrt_ss(POSITIVE)) IS(X, _mm_max_ss(P, Q)) IS(X, _mm_fmadd_ss(P, Q, R)) \
  IS(X, V(mul)(R, _mm_round_ss(P, Q, 1))) \
  IS(X, V(movehl)(P, Q)) IS(X, V(movehdup)(P)) IS(X, _mm_cvtpd_ps(_mm_cvtps_pd(P))) IS(X, _mm_cvtsd_ss(Q, _mm_cvtps_pd(P))) \
  IS(X, V(i64gather)(p, INTEGERS(wide_indices), 4)) IS(X, _mm256_i64gather_ps(p, _mm256_loadu_si256((void *)wide_indices), 4)) \
  X(*out = _mm_comilt_ss(P, Q) ? *p : *q) X(*out = *p * _mm_cvtss_si32(Q)) IS(X, V(mul)(P, _mm_cvtepi32_ps(_mm_cvtps_epi32(Q)))) \
  IS(X, REALS(_mm_shuffle_epi32(_mm_castps_si128(P), 0x1b))) IS(X, REALS(_mm_slli_si128(_mm_castps_si128(P), 4))) \
  IS(X, REALS(_mm_srli_epi32(_mm_slli_epi32(_mm_castps_si128(P), 1), 1))) \
  IS(X, V(and)(P, REALS(_mm_srai_epi32(_mm_castps_si128(Q), 31))))
#include "intrinsics.h"
