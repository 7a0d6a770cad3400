// Only the callee may use AVX, and it passes wide vectors to another such function.
// processor: x86_64
#include "case.h"
#include <immintrin.h>

#define AVX __attribute__((target("avx2,fma")))
AVX NOINLINE static __m256d step(__m256d v, __m256d w) { return _mm256_fmadd_pd(v, v, _mm256_hadd_pd(w, v)); }
AVX static double kernel(const double *x) {
  __m256d v = _mm256_loadu_pd(x);
  for (int i = 0; i < 2; i++) v = step(v, _mm256_max_pd(v, _mm256_set1_pd(0.1)));
  return v[0] * v[1] + v[2] * v[3];
}

static double f(const double *x) { return kernel(x) * x[0]; }
CASE(4, AT(0.7, -0.3, 0.4, 0.2))
