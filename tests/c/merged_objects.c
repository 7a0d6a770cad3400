// At the analysis' lowest precision all derivatives are kept by address. Frames and blocks that come to lie where
// others did must start from nothing, and what a dead frame held must not be read again.
// flags: --ad-coarse
#include "case.h"

static volatile int size = 4;
static double kept[4];

__attribute__((noinline)) static double product(const double *a, const double *b) { return a[size - 1] * b[size - 2]; }

static double in_frame(double x, int level) {
  double own[4] = {0};
  own[size - 1 - level % 2] = sin(x), own[2] += 2;
  return level ? in_frame(product(own, kept) + x, level - 1) + own[2] : product(own, own);
}

static double f(const double *x) {
  double sum = 0;
  kept[size - 2] = x[1];
  for (int round = 0; round < size; round++) {
    double *block = calloc(size, sizeof *block);
    block[3] += 1, block[2 + round % 2] += x[0] * (round + 1);
    sum += product(block, kept) + product(block, block) + in_frame(x[round % 2], size);
    free(block);
  }
  return sum;
}
CASE(2, AT(0.3, 0.7))
