// All eight orders of three requests, over a function with a tape, the heap, a global and an unmarked work array.
#include "case.h"

static double carried, work[2];

static double level(double x, double *scratch) {
  double *powers = malloc(3 * sizeof *powers);
  carried = x;
  for (int i = 0; i < 3; i++) powers[i] = carried *= x;
  scratch[0] = powers[2], scratch[1] = powers[0];
  free(powers);
  while (scratch[1] < 10) scratch[1] *= x;
  return scratch[0] * scratch[1];  // x^8 near 2
}

#define DERIVE(f)                                                                                    \
  static double f##_f(double x, double *scratch) { return __ad_forward(f, AD_WRT(x, 1.0), scratch); } \
  static double f##_r(double x, double *scratch) {                                                   \
    double dx = 0;                                                                                   \
    __ad_reverse(f, AD_WRT(x, &dx), scratch);                                                        \
    return dx;                                                                                       \
  }
DERIVE(level)
DERIVE(level_f) DERIVE(level_r)
DERIVE(level_f_f) DERIVE(level_f_r) DERIVE(level_r_f) DERIVE(level_r_r)

int main(void) {
  const double third = 8 * 7 * 6 * 32;
  EXPECT(level_f_f_f(2, work), third); EXPECT(level_f_f_r(2, work), third);
  EXPECT(level_f_r_f(2, work), third); EXPECT(level_f_r_r(2, work), third);
  EXPECT(level_r_f_f(2, work), third); EXPECT(level_r_f_r(2, work), third);
  EXPECT(level_r_r_f(2, work), third); EXPECT(level_r_r_r(2, work), third);
  EXPECT(carried, 16); EXPECT(work[1], 16);
  return failures != 0;
}
