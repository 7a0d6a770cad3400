// An allocator that aligns by hand keeps the address to free just before the block, as Eigen's does with AVX.
// opt: -O0 -O2 "-O2 --ad-no-inlining"
#include "case.h"

static volatile int count = 40;

NOINLINE static double *aligned(int reals) {
  char *block = malloc(reals * sizeof(double) + 64);
  void **start = (void **)(((uintptr_t)block & ~(uintptr_t)63) + 64);
  start[-1] = block;
  return (double *)start;
}

NOINLINE static void release(double *reals) { free(((void **)reals)[-1]); }

static double cubes(const double *x) {
  int n = count;
  double *first = aligned(n), *second = aligned(n), sum = 0;
  for (int i = 0; i < n; i++) first[i] = sin(x[i % 2] + i);
  for (int i = 0; i < n; i++) second[i] = first[i] * first[n - 1 - i];
  for (int i = 0; i < n; i++) sum += second[i] * first[i];
  release(first), release(second);
  return sum;
}

static double f(const double *x) {
  double direction[2] = {1, 2};
  return __ad_forward(cubes, AD_WRT(x, direction));
}

CASE(2, AT(0.3, 0.8))
