// The requested function is itself variadic, and marked arguments stand among its unnamed ones.
#include "case.h"
#include <stdarg.h>

static double product(int count, ...) {
  va_list factors;
  va_start(factors, count);
  double result = 1;
  while (count--) result *= va_arg(factors, double);
  va_end(factors);
  return result;
}

int main(void) {
  double first = 0, last = 0;
  EXPECT(__ad_reverse(product, 3, AD_WRT(2.0, &first), 3.0, AD_WRT(5.0, &last)), 30);
  EXPECT(first, 15); EXPECT(last, 6);
  EXPECT(__ad_forward(product, 2, 7.0, AD_WRT(5.0, 2.0)), 14);
  return failures != 0;
}
