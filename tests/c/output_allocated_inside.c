// Forward mode fills a marked pointer with a block that the function allocates; the caller frees both.
// opt: -O0 "-O2 -fsanitize=address"
#include "case.h"

static void powers(double x, double **out, int n) {
  *out = malloc(n * sizeof **out);
  for (int i = 0; i < n; i++) (*out)[i] = pow(x, i);
}

int main(void) {
  double *out, *dout;
  __ad_forward(powers, AD_WRT(2.0, 1.0), AD_WRT(&out, &dout), 4);
  EXPECT(out[3], 8); EXPECT(dout[3], 12); EXPECT(dout[0], 0);
  free(out), free(dout);
  return failures != 0;
}
