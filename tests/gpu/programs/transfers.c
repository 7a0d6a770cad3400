// Arrays that take many chunks, halos, partial writes, kept memory, and the accuracy of long sums.
#include <ad.h>

#include "check.h"

enum { N = 1500007 };

static void stencil(int i, const double *x, double *y, int n) { y[i] = (i > 0 ? x[i - 1] : 0) - 2 * x[i] + (i + 1 < n ? x[i + 1] : 0); }
static void even_only(long i, double *y, double value) { y[2 * i] = value; }
static void sometimes(long i, const double *x, double *y) { if (x[i] > 0.75) y[i] = -x[i]; }
static void scale(long i, const double *x, double *y, float by, char sign) { y[i] = sign * by * x[i]; }
static void reverse_order(long i, const double *x, double *y, long n) { y[n - 1 - i] = x[i]; }
static double element(long i, const double *x) { return x[i]; }
static float tenth(long i) { return 0.1f + (i & 1); }
static float with_infinity(long i, long at) { return i == at ? INFINITY : 1; }

static float bins(const float *w, long bin, float x) { return (w[0] + w[1 + bin]) * x; }
static void add_to_few(long i, const float *w, float *dw, float x) { __ad_reverse(bins, AD_WRT(w, dw), i & 1, x); }
static void add_to_any(long i, const float *w, float *dw, float x, long count) { __ad_reverse(bins, AD_WRT(w, dw), i % count, x); }

static void check_float_gradients(void) {
  static struct { int before; float scale; double wide[8]; float w[101], dw[101]; } model = {.wide = {1, 2}, .dw = {1000}};
  volatile float x = 0.7f;
  __ad_offload(add_to_few, 50000000, AD_IN(model.w, 3), AD_INOUT(model.dw, 3), x);
  NEAR(model.dw[0], 1000 + 5e7 * x, 1e-7), NEAR(model.dw[2], 2.5e7 * x, 1e-7);

  // What is kept starts between two doubles.
  memset(model.dw, 0, sizeof model.dw), ad_device_keep(&model.scale, sizeof model - sizeof model.before);
  for (int twice = 0; twice < 2; twice++) __ad_offload(add_to_any, 2000000, AD_IN(model.w, 101), AD_INOUT(model.dw, 101), x, 100);
  NEAR(__ad_offload(element, 8, AD_IN(model.wide, 8)), 3, 0);
  ad_device_release(&model.scale);
  NEAR(model.dw[0], 4e6 * x, 1e-7), NEAR(model.dw[100], 4e4 * x, 1e-7);
}

int main(void) {
  check_float_gradients();
  double *x = samples(N, 1), *y = samples(N, 2), *want = samples(N, 2), sum = 0;

  __ad_offload(sometimes, N, AD_IN(x, N), AD_INOUT(y, N));
  __ad_offload(even_only, N / 2, AD_INOUT(y, N), 7.0);
  for (long i = 0; i < N; i++) sometimes(i, x, want);
  for (long i = 0; i < N / 2; i++) even_only(i, want, 7);
  ALL_NEAR(y, want, N, 0);

  // The indices beyond the count stay as they are.
  __ad_offload(stencil, N - 9, AD_IN(x, N), AD_INOUT(y, N), N);
  for (int i = 0; i < N - 9; i++) stencil(i, x, want, N);
  ALL_NEAR(y, want, N, 1e-15);

  __ad_offload(reverse_order, N, AD_IN(x, N), AD_OUT(y, N), N);
  __ad_offload(scale, N, AD_IN(y, N), AD_OUT(y, N), 0.5f, -1);
  for (long i = 0; i < N; i++) want[i] = -0.5 * x[N - 1 - i];
  ALL_NEAR(y, want, N, 0);

  for (long i = 0; i < N; i++) sum += x[i];
  NEAR(__ad_offload(element, N, AD_IN(x, N)), sum, 1e-13);
  NEAR(__ad_offload(element, 1, AD_IN(x, N)), x[0], 0);
  NEAR(__ad_offload(element, 0, AD_IN(x, 0)) + __ad_offload(element, -5, AD_IN(x, 0)), 0, 0);

  // Kept memory, and a part of it.
  ad_device_keep(x, N * sizeof *x), ad_device_keep(y, N * sizeof *y);
  __ad_offload(scale, N, AD_IN(x, N), AD_OUT(y, N), 2.0f, 1);
  __ad_offload(scale, N - 3, AD_IN(y + 3, N - 3), AD_OUT(y + 3, N - 3), 2.0f, 1);
  NEAR(__ad_offload(element, N, AD_IN(y, N)), 4 * sum - 2 * (x[0] + x[1] + x[2]), 1e-13);
  ad_device_fetch(y);
  NEAR(y[2], 2 * x[2], 0), NEAR(y[N - 1], 4 * x[N - 1], 0);
  x[5] = 100, ad_device_keep(x + 5, sizeof *x);
  __ad_offload(scale, N, AD_IN(x, N), AD_OUT(y, N), 1.0f, 1);
  ad_device_release(x), ad_device_release(y);
  ALL_NEAR(y, x, N, 0);

  // A plain sum of floats stops growing at a fraction of this.
  NEAR(__ad_offload(tenth, 50000000), 25000000 * ((double)0.1f + (0.1f + 1)), 1e-7);
  NEAR(__ad_offload(with_infinity, 100000, 777), INFINITY, 0);
  NEAR(__ad_offload(with_infinity, 100000, -1), 100000, 0);
  return finish();
}
