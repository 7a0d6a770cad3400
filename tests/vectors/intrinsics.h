// Runs each intrinsic of a list on active lanes. The includer defines `real`, and EACH_INTRINSIC(X), whose X(statement)
// leaves a result in `out`, from the arrays p, q and r, `indices` and `signs`. Processors without FEATURE pass.
#include "case.h"
#ifdef __x86_64__
#include <immintrin.h>
#else
#include <arm_neon.h>
#endif

enum { LANES = 16, SIZE = 4 * LANES };
static volatile int varying_mask = 0x6d59;
static int indices[LANES] = {3, 0, 7, 3, 9, 14, 1, 5, 2, 11, 8, 15, 6, 4, 13, 10};
static long wide_indices[LANES] = {3, 0, 7, 3, 9, 14, 1, 5};
static int signs[LANES] = {-1, -1, 0, 0, 0, 0, -1, -1, -1, -1, -1, -1, 0, 0, -1, -1};

#define CASE_OF(...) if (which == next++) { __VA_ARGS__; }
#define TEXT_OF(...) #__VA_ARGS__,

static double f(const real *x, int which) {
  _Alignas(64) real all[SIZE];
  memcpy(all, x, sizeof all);
  real *p = all, *q = all + LANES, *r = all + 2 * LANES, *out = all + 3 * LANES;
  int next = 0, mask = varying_mask;
  EACH_INTRINSIC(CASE_OF)
  double sum = 0;
  for (int i = 0; i < LANES; i++) sum += out[i] * (1 + i % 5 + 0.1 * out[i]);
  return (void)mask, sum;
}

static int check(void) {
  static const char *const texts[] = {EACH_INTRINSIC(TEXT_OF)};
  real x[SIZE], direction[SIZE], moved[2][SIZE];
  double h = sizeof(real) == 4 ? 2e-3 : 1e-5, tolerance = sizeof(real) == 4 ? 2e-2 : 1e-7;
  for (int i = 0; i < SIZE; i++) x[i] = (i * 37 % 64 - 30.5) / 25 + 0.31 * (i * 37 % 64 > 30 ? 1 : -1), direction[i] = cos(3.0 * i);
  for (int i = 0; i < SIZE; i++) moved[0][i] = x[i] - h * direction[i], moved[1][i] = x[i] + h * direction[i];
  for (int which = 0; which < (int)(sizeof texts / sizeof *texts); which++) {
    // An approximate reciprocal has steps, and the slope of the true one.
    int truth = strstr(texts[which], "rcp") || strstr(texts[which], "recpe") || (strstr(texts[which], "rsqrt") && !strstr(texts[which], "rsqrts")) ? which - 1 : which;
    double want = (f(moved[1], truth) - f(moved[0], truth)) / (2 * h), by_reverse = 0;
    real dx[SIZE] = {0};
    expect(texts[which], "value", __ad_reverse(f, AD_WRT(x, dx), which), f(x, which), sizeof(real) == 4 ? 1e-6 : 1e-14);
    for (int i = 0; i < SIZE; i++) by_reverse += dx[i] * direction[i];
    expect(texts[which], "reverse", by_reverse, want, truth == which ? tolerance : 2e-2);
    expect(texts[which], "forward", __ad_forward(f, AD_WRT(x, direction), which), by_reverse, sizeof(real) == 4 ? 1e-4 : 1e-12);
  }
  return failures != 0;
}

#ifdef __x86_64__
__attribute__((target("arch=x86-64")))
int main(void) { return __builtin_cpu_supports(FEATURE) ? check() : 0; }
#else
#include <sys/auxv.h>
int main(void) { return getauxval(AT_HWCAP) & FEATURE ? check() : 0; }
#endif
