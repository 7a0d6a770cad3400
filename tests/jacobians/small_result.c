// An array that is seen to be too small for the matrix is not overrun.
// opt: -O2
// run-error: small_result.c:10:\d+: error: the array for the derivatives is too small
#include <ad.h>

static double norm(const double *x) { return x[0] * x[0] + x[1] * x[1]; }

int main(void) {
  double x[2] = {1, 2}, H[2];
  return __ad_hessian(H, norm, AD_IN(x, 2)) == 0;
}
