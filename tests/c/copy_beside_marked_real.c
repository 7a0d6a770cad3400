// An input lies in merged memory, and one function reads both it and pointers. That must not hide the layout of a copy.
// flags: --ad-coarse
#include "case.h"
#include <stdlib.h>
#include <string.h>

struct view { double gain, *data; };
static volatile int count = 3, never;

NOINLINE static void fill(struct view *view, double gain) { *view = (struct view){gain, calloc(count, sizeof gain)}; }

static double f(const double *x) {
  struct view a, b;
  fill(&a, x[0]), fill(&b, x[1]);
  for (int i = 0; i < 3; i++) a.data[i] = a.gain * x[i];
  double *to;
  memcpy(&to, never ? (const void *)x : &b.data, sizeof to);
  memcpy(to, a.data, count * sizeof(double));
  double sum = b.gain * (a.data[0] * b.data[1] + a.data[1] * b.data[2]);
  free(a.data), free(b.data);
  return sum;
}
CASE(3, AT(0.3, 0.7, 1.1))
