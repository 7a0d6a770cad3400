// What one request leaves in a global, a static or a block that outlives it is a constant to the next.
#include "case.h"

static double memory = 2, *kept;

static double step(double x) {
  static double previous = 1;
  if (!kept) *(kept = malloc(sizeof *kept)) = 3;
  double result = (memory + previous + *kept) * x;
  memory = x * x, previous = x, *kept = 2 * x;
  return result + memory + *kept;
}

int main(void) {
  double dx = 0;
  EXPECT(__ad_forward(step, AD_WRT(2.0, 1.0)), 6 + 4 + 2);
  EXPECT(__ad_forward(step, AD_WRT(3.0, 1.0)), 10 + 6 + 2);
  __ad_reverse(step, AD_WRT(1.0, &dx));
  EXPECT(dx, 18 + 2 + 2);
  __ad_reverse(step, AD_WRT(5.0, &dx));
  EXPECT(dx, 22 + 4 + 10 + 2);
  EXPECT(__ad_differentiate(step, 0)(1), 40 + 2 + 2);
  free(kept);
  return failures != 0;
}
