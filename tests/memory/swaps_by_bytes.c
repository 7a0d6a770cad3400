// A generic sort swaps a byte at a time, and a history moves up with memmove, in work space of unknown origin.
#include "case.h"

static double space[8];
double *volatile work = space;
static volatile size_t width = sizeof(double), kept = 3;

NOINLINE static void swap(void *one, void *other, size_t bytes) {
  for (char *a = one, *b = other; bytes--; a++, b++) {
    char held = *a;
    *a = *b, *b = held;
  }
}

static double f(const double *x) {
  double *w = work;
  for (int i = 0; i < 4; i++) w[i] = x[i] * x[i];
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < i; j++)
      if (w[j] > w[i]) swap(w + i, w + j, width);
  memmove(work + 1, work, kept * width);
  memcpy(work + 4, work + 2, 2 * width);
  return w[0] + 2 * w[1] * w[2] + sin(w[3]) + w[4] * w[5] * x[0];
}
CASE(4, AT(1.5, -0.5, 2.5, 1.0))
