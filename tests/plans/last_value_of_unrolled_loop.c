// A swap that is unrolled by the width of a vector, and whose last value is used after it. LLVM's vectoriser takes that
// value from a later element.
// opt: -O2 "-O2 -march=native" "-O3 -march=native --ad-no-inlining"
#include "case.h"

enum { N = 64 };
static volatile int length = 32;

#define SWAP(i) last = x[i], x[i] = y[i], y[i] = last
static NOINLINE double swap_pairs(int n, double *restrict x, double *restrict y) {
  double last = 0;
  for (int i = 0; i < n; i += 2) SWAP(i), SWAP(i + 1);
  return last;
}
static NOINLINE void swap_fours(int n, double *restrict x, double *restrict y, double *restrict result) {
  double last = 0;
  for (int i = 0; i < n; i += 4) SWAP(i), SWAP(i + 1), SWAP(i + 2), SWAP(i + 3), *result = last;
}

static double f(double *restrict x, double *restrict y) {
  double last = 0, first = swap_pairs(length, x, y);
  swap_fours(length, x, y, &last);
  return first * last;
}

int main(void) {
  double x[N], y[N], dx[N], dy[N];
  for (int i = 0; i < N; i++) x[i] = i, y[i] = 2 * i, dx[i] = 3 * i, dy[i] = 5 * i;
  EXPECT(__ad_forward(f, AD_WRT(x, dx), AD_WRT(y, dy)), 11 * 31 * 31);
  for (int i = 0; i < N; i++) dx[i] = dy[i] = 0;
  EXPECT(__ad_reverse(f, AD_WRT(x, dx), AD_WRT(y, dy)), 2 * 31 * 31);
  EXPECT(dx[31], 2 * 31), EXPECT(dy[31], 31);
  return failures != 0;
}
