// restrict, simd pragmas and alignment are true of the program's reads, but not of the reverse sweep's writes.
// flags: -fopenmp-simd
// opt: -O0 -O2 "-O3 -march=native"
#include "case.h"

enum { N = 64 };
typedef double two __attribute__((vector_size(16)));

NOINLINE static double neighbours(const double *restrict a, const double *restrict b, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}

static void gather(const double *x, const int *index, double *out, int n) {
#pragma omp simd
  for (int i = 0; i < n; i++) out[i] = x[index[i]] * x[0];
#pragma clang loop vectorize(assume_safety)
  for (int i = 0; i < n; i++) out[i] += x[i] * x[i + 1];
}

static double aligned(const double *x, int n) {
  const two *pairs = __builtin_assume_aligned(x, 64);
  two sum = {0};
  for (int i = 0; i < n / 2; i++) sum += pairs[i] * pairs[i];
  return sum[0] + sum[1];
}

int main(int count, char **words) {
  _Alignas(64) double x[N + 1], dx[3][N + 2] = {{0}}, out[N], dout[N];
  int index[N], n = N * count;
  for (int i = 0; i <= N; i++) x[i] = 2, index[i % N] = 1 + i % 2, dout[i % N] = 1;
  __ad_reverse(neighbours, AD_WRT(x, dx[0]), AD_WRT(x + 1, dx[0] + 1), n);
  __ad_reverse(gather, AD_WRT(x, dx[1]), index, AD_WRT(out, dout), n);
  __ad_reverse(aligned, AD_WRT(x, dx[2] + 1), n);
  for (int i = 1; i < N; i++) {
    EXPECT(dx[0][i], 4);
    EXPECT(dx[1][i], i < 3 ? N + 4 : 4);
    EXPECT(dx[2][i], 4);
  }
  EXPECT(dx[1][0], 2 * N + 2);
  EXPECT(__ad_forward(aligned, AD_WRT(x, dx[2] + 1), n), 16 * N);
  return failures != 0;
}
