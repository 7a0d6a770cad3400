// An input lies in merged memory beside addresses that are kept as integers. That must not hide the layout of a copy.
// flags: --ad-coarse
#include "case.h"
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct view { double gain; uintptr_t data; };
static volatile int count = 3;

NOINLINE static void fill(struct view *view, double gain) { *view = (struct view){gain, (uintptr_t)calloc(count, sizeof gain)}; }
NOINLINE static double *data(const struct view *view) { return (double *)view->data; }

static double f(const double *x) {
  struct view a, b;
  fill(&a, x[0]), fill(&b, x[1]);
  for (int i = 0; i < 3; i++) data(&a)[i] = a.gain * x[i];
  memcpy(data(&b), data(&a), count * sizeof(double));
  double sum = b.gain * (data(&a)[0] * data(&b)[1] + data(&a)[1] * data(&b)[2]);
  free(data(&a)), free(data(&b));
  return sum;
}
CASE(3, AT(0.3, 0.7, 1.1))
