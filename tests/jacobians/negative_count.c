// A count of inputs below 0 is no empty matrix.
// run-error: negative_count.c:\d+:\d+: error: the count of inputs or outputs is negative
#include <ad.h>

static void twice(const double *x, double *y) { y[0] = 2 * x[0]; }

int main(void) {
  volatile int n = -1;
  double x[1] = {1}, y[1], J[1];
  __ad_jacobian(J, twice, AD_IN(x, n), AD_OUT(y, 1));
}
