// Loops run without guards while their fixed factors are ordinary numbers. A zero derivative must still stay zero
// through an infinite slope, whichever of the two is fixed.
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

int main(void) {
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
