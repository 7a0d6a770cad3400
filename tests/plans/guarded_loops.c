// Loops run without guards while their fixed factors are ordinary numbers. A zero derivative must still stay zero
// through an infinite slope, whichever of the two is fixed. With neither fixed, a sum is tested after its loop.
#include "case.h"

static volatile int size = 19;

static double dot(const double *w, const double *v, double weight, int n) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += w[i] * v[i];
  return sin(weight > 0 ? weight * sum : 0);
}

static void scale(const double *v, double factor, double *out, int n) {
  for (int i = 0; i < n; i++) out[i] = factor * v[i];
}

static void scale_by(const double *factor, const double *v, double *out, int n) {
  for (int i = 0; i < n; i++) out[i] = *factor * v[i];
}

static void multiply(const double *a, const double *v, double *out, int n) {
  for (int row = 0; row < 3; row++) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += a[row * n + i] * v[i];
    out[row] = sum;
  }
}

static void check_sums(int n) {
  double factor = 2, slope = 0, v[19], dv[19] = {0}, out[19], seed[19];
  for (int i = 0; i < n; i++) v[i] = i == 7 ? INFINITY : i, seed[i] = i != 7;
  __ad_reverse(scale_by, AD_WRT(&factor, &slope), AD_WRT(v, dv), AD_WRT(out, seed), n);
  EXPECT(slope, 171 - 7);
  EXPECT(dv[6], 2);
  EXPECT(dv[7], 0);

  // The middle row has the seed 0.
  double a[3 * 19], da[3 * 19] = {0}, sums[3], rows[] = {1, 0, 3};
  for (int i = 0; i < 3 * n; i++) a[i] = i / n == 1 ? INFINITY : 1, v[i % n] = i % n, dv[i % n] = 0;
  __ad_reverse(multiply, AD_WRT(a, da), AD_WRT(v, dv), AD_WRT(sums, rows), n);
  EXPECT(dv[4], 4);
  EXPECT(da[n + 4], 0);
  EXPECT(da[2 * n + 4], 12);
}

int main(void) {
  check_sums(size);
  int n = size;
  double w[19], v[19], dw[19] = {0}, out[19], seed[19] = {0};
  for (int i = 0; i < n; i++) w[i] = 0, v[i] = i;
  __ad_reverse(dot, AD_WRT(w, dw), v, 2.0, n);
  EXPECT(dw[5], 10);
  v[5] = INFINITY;
  __ad_reverse(dot, AD_WRT(w, dw), v, -1.0, n);
  EXPECT(dw[5], 10);
  seed[5] = 1;
  __ad_reverse(scale, AD_WRT(w, dw), 3.0, AD_WRT(out, seed), n);
  EXPECT(dw[5], 13);
  __ad_reverse(scale, AD_WRT(w, dw), INFINITY, AD_WRT(out, seed), n);
  EXPECT(dw[5], 13);
  return failures != 0;
}
