// The function reads and writes by name a global that it is also given as an unmarked or a marked argument.
#include "case.h"

static double state[2];

static double through_unmarked(double x, double *work) {
  work[0] = x * x;
  state[1] = state[0] * x;
  return work[1];
}

static double through_marked(const double *x) { return x[0] * state[1]; }

int main(void) {
  double dx = 0, dstate[2] = {0}, v[2] = {0, 1};
  EXPECT(__ad_reverse(through_unmarked, AD_WRT(2.0, &dx), state), 8); EXPECT(dx, 12);
  EXPECT(__ad_forward(through_unmarked, AD_WRT(2.0, 1.0), state), 12);
  EXPECT(__ad_reverse(through_marked, AD_WRT(state, dstate)), 32); EXPECT(dstate[0], 8); EXPECT(dstate[1], 4);
  EXPECT(__ad_forward(through_marked, AD_WRT(state, v)), 4);
  return failures != 0;
}
