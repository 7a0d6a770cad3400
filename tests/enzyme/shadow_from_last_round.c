// A shadow that was assigned the value's pointer in an earlier round is another pointer, and no placeholder.
#include "case.h"

extern int enzyme_dup;
void __enzyme_autodiff(void *, ...);

static double square(const double *x) { return *x * *x; }

int main(void) {
  double cells[2] = {0, 3}, *current, *previous;
  for (int i = 0; i < 2; i++) {
    current = &cells[i];
    if (i) __enzyme_autodiff((void *)square, current, previous);
    previous = current;
  }
  // A variable that is assigned once is still followed, though this function never returns.
  int mode = enzyme_dup;
  for (int i = 0; i < 2; i++) __enzyme_autodiff((void *)square, mode, &cells[1], &cells[0]);
  exit(cells[0] != 18);
}
