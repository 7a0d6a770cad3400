// The two halves of a rounding lie in different loops, where they could as well be plain sums.
// error: :9:51: error: cannot tell whether this sum with a large power of two is meant to round
#include "case.h"

static volatile int count = 3;
static double f(const double *x) {
  double shifted[8], sum = 0;
  int n = count;
  for (int i = 0; i < n; i++) shifted[i] = *x + i + 0x1.8p52;
  for (int i = n - 1; i >= 0; i--) sum += (shifted[i] - 0x1.8p52) * *x;
  return sum;
}
CASE(1, AT(5.25), GRADIENT(18))
