// Enzyme's split mode: the argument changes between the halves, and the tape is kept or lies in the user's buffer.
// processor: x86_64
#include "case.h"

extern int enzyme_const, enzyme_nofree, enzyme_allocated, enzyme_tape, enzyme_not_overwritten;
struct augmented { void *tape; double value; };
struct augmented __enzyme_augmentfwd(void *, ...);
void *__enzyme_augmentfwd_tape(void *, ...);
double __enzyme_augmentfwd_value(void *, ...), __enzyme_reverse(void *, ...);
int __enzyme_augmentsize(void *, ...);

static double f(const double *x, int n, double scale) {
  double product = scale;
  for (int i = 0; i < n; i++) product *= x[i];
  return product;
}
static void square(const double *x, double *y) { *y = *x * *x; }

int main(void) {
  double x[2] = {2, 3}, dx[2] = {0, 0}, y, dy = 1;
  struct augmented first = __enzyme_augmentfwd(f, x, dx, 2, 5.0);
  EXPECT(first.value, 30);
  x[0] = x[1] = 7;
  EXPECT(__enzyme_reverse(f, enzyme_nofree, x, dx, 2, 5.0, 1.0, first.tape), 6);
  EXPECT(__enzyme_reverse(f, x, dx, 2, 5.0, 2.0, first.tape), 12);
  EXPECT(dx[0], 45);

  char buffer[16];
  EXPECT(__enzyme_augmentsize(f) <= 16, 1);
  EXPECT(__enzyme_augmentfwd_value(f, enzyme_allocated, 16, enzyme_tape, buffer, enzyme_const, x, 2, 1.0), 49);
  EXPECT(__enzyme_reverse(f, enzyme_allocated, 16, enzyme_tape, buffer, enzyme_const, x, 2, 1.0, 1.0), 49);

  void *tape = __enzyme_augmentfwd_tape(square, enzyme_not_overwritten, x, dx + 1, &y, &dy);
  __enzyme_reverse(square, x, dx + 1, &y, &dy, tape);
  EXPECT(dx[1], 30 + 14);
  return failures != 0;
}
