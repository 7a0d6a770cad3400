// An output whose seed is 0, or an input whose tangent is 0, has an infinite or NaN slope; the others stay clean.
#include "case.h"

static void model(const double *x, double *out) {
  out[0] = x[0] * x[0];
  out[1] = sqrt(x[1]) + x[0];
  out[2] = x[0] / x[1];
  out[3] = x[0] * out[2] + exp(x[0] * 1000) * x[0];
  out[4] = log(x[1]) * x[0] + acos(x[1] + 1) + hypot(x[1], x[1]) + atan2(x[1], x[1]);
}

int main(void) {
  double x[2] = {3, 0}, dx[2] = {0}, out[5], dout[5] = {1}, v[2] = {1, 0};
  __ad_reverse(model, AD_WRT(x, dx), AD_WRT(out, dout));
  EXPECT(dx[0], 6); EXPECT(dx[1], 0);
  __ad_forward(model, AD_WRT(x, v), AD_WRT(out, dout));
  EXPECT(dout[0], 6); EXPECT(dout[1], 1);
  return failures != 0;
}
