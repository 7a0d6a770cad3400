// The request passes a callback and its `void *` context, which is marked in one call and unmarked in another.
#include "case.h"

struct wave { int harmonic; double height; };

static double wave(double t, void *context) {
  const struct wave *w = context;
  return w->height * w->height * t * w->harmonic;
}

static double midpoint(double (*g)(double, void *), void *context, double end) {
  double sum = 0;
  for (int i = 0; i < 4; i++) sum += g((i + 0.5) * end / 4, context) * end / 4;
  return sum;
}

int main(void) {
  struct wave w = {2, 3}, dw = {0};
  double dend = 0, (*volatile integrate)(double (*)(double, void *), void *, double) = midpoint;
  EXPECT(__ad_reverse(midpoint, wave, AD_WRT(&w, &dw), AD_WRT(2.0, &dend)), 36);
  EXPECT(dw.height, 24); EXPECT(dend, 36); EXPECT(dw.harmonic, 0);
  EXPECT(__ad_forward(midpoint, wave, &w, AD_WRT(2.0, 1.0)), 36);
  EXPECT(__ad_forward(integrate, wave, AD_WRT((void *)&w, (void *)&dw), 2.0), 24 * 24);
  EXPECT(__ad_differentiate(midpoint, 2)(wave, &w, 2), 36);
  return failures != 0;
}
