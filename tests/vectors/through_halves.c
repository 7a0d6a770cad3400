// The intrinsics for half precision return their reals as integers.
// flags: -mf16c
// opt: -O0 -O2
// processor: x86_64
#include "case.h"
#include <immintrin.h>

static double f(const double *x) {
  __m128 four = _mm_cvtph_ps(_mm_cvtps_ph(_mm_setr_ps(x[0], x[1], 0, 0), 0));
  __m256 eight = _mm256_cvtph_ps(_mm256_cvtps_ph(_mm256_set1_ps(x[1]), 0));
  return four[0] * four[1] + eight[7] + _cvtsh_ss(_cvtss_sh(x[0], 0));
}
CASE(2, AT(1.5, 2), GRADIENT(3, 2.5))
