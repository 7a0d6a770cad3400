// The tested value is one of two differences, and it moves. A side that prints cannot be tried.
// run-error: a tie hides the slope
#include "case.h"

static volatile int is_first = 1;

static double f(const double *x) {
  double gap, cells[] = {sin(x[0]), exp(x[0])};
  if (is_first) gap = cells[is_first] - x[1], is_first = 0;
  else gap = x[0] - log(x[1]);
  if (gap == 0) return x[1];
  puts("apart");
  return x[1] + gap;
}

int main(void) {
  double x[] = {0, 1}, gradient[2] = {0};
  __ad_reverse(f, AD_WRT(x, gradient));
}
