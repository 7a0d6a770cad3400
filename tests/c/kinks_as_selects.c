// Ties in loops and clamps that the optimiser turns into min, max and abs; each level gives the same slopes.
// opt: -O0 -O2 "-O3 -march=native"
#include "case.h"

static volatile int count = 3;

static double f(const double *x) {
  double first = x[0], last = x[0];
  for (int i = 1; i < count; i++) first = x[i] > first ? x[i] : first, last = x[i] >= last ? x[i] : last;
  double magnitude = x[3] < 0 ? -x[3] : x[3], other = x[4] > 0 ? x[4] : -x[4];
  double clamped = x[5] < 0 ? 0 : x[5] > 1 ? 1 : x[5], same = x[6] == x[7] ? x[7] : x[6];
  return first + 2 * last + magnitude + other + clamped + same + (x[3] != 0 ? 7 * x[3] : 0);
}
CASE(8, AT(1, 1, 1, 0, 0, 1, 2, 2), GRADIENT(1, 0, 2, 7, 0, 0.5, 1, 0))
