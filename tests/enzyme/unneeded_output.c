// Enzyme's callers pass null for an output that is marked enzyme_dupnoneed, and read only its shadow.
#include "case.h"

extern int enzyme_dup, enzyme_dupnoneed;
void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
void *__enzyme_augmentfwd(void *, ...), __enzyme_reverse(void *, ...);

static void powers(double *x, double *y) { y[0] = *x * *x, y[1] = y[0] * *x; }

NOINLINE static void check(double *y) {
  double x = 2, dx = 0, seeds[2] = {1, 1}, tangents[2];
  __enzyme_autodiff((void *)powers, enzyme_dup, &x, &dx, enzyme_dupnoneed, y, seeds);
  EXPECT(dx, 16);
  __enzyme_fwddiff((void *)powers, enzyme_dup, &x, &dx, enzyme_dupnoneed, (double *)0, tangents);
  EXPECT(tangents[0], 64), EXPECT(tangents[1], 192);
  void *tape = __enzyme_augmentfwd((void *)powers, enzyme_dup, &x, &dx, enzyme_dupnoneed, y, seeds);
  dx = 0, seeds[1] = 1;
  __enzyme_reverse((void *)powers, enzyme_dup, &x, &dx, enzyme_dupnoneed, y, seeds, tape);
  EXPECT(dx, 12);
}

int main(void) {
  double y[2];
  check(NULL), check(y);
  EXPECT(y[1], 8);
  return failures != 0;
}
