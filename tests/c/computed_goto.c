// A threaded interpreter jumps through a table of label addresses, round a loop that the data ends.
#include "case.h"

static double f(const double *x) {
  static void *const labels[] = {&&push, &&multiply, &&sine, &&again, &&stop};
  static const unsigned char code[] = {0, 0, 1, 2, 0, 1, 3, 4};
  double stack[8], *top = stack;
  int at = 0, input = 0;
#define NEXT goto *labels[code[at++]]
  NEXT;
push:
  *top++ = x[input++ % 3];
  NEXT;
multiply:
  top--, top[-1] *= top[0];
  NEXT;
sine:
  top[-1] = sin(top[-1]);
  NEXT;
again:
  if (input < 6) at = 1;
  NEXT;
stop:
  return top[-1];
}
CASE(3, AT(0.7, 1.3, -0.9))
