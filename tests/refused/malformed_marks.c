// error: malformed_marks\.c:14:.*argument 1
// error: malformed_marks\.c:15:.*different types
// error: malformed_marks\.c:16:.*pointer
// error: malformed_marks\.c:17:.*forward
// error: malformed_marks\.c:18:.*same type
// Marks on an integer, and shadows of the wrong type, are all reported in one compile.
#include "case.h"

static double f(const double *x, int n, double s) { return x[n] * s; }

int main(void) {
  double x[2] = {1, 2}, ds = 0;
  float narrow[2];
  __ad_forward(f, x, AD_WRT(1, 1), 2);
  __ad_reverse(f, AD_WRT(x, narrow), 1, 2);
  __ad_forward(f, AD_WRT(x, 1.0), 1, 2);
  __ad_forward(f, x, 1, AD_WRT(2.0, &ds));
  __ad_reverse(f, x, 1, AD_WRT(2.0, narrow));
}
