// A bump allocator hands out one static buffer of bytes, aligned by integer arithmetic and reused for other types.
#include "case.h"

static char arena[1024];
static size_t used;

NOINLINE static void *take(size_t size) {
  uintptr_t start = ((uintptr_t)(arena + used) + 15) & ~(uintptr_t)15;
  used = start - (uintptr_t)arena + size;
  return (void *)start;
}

static double f(const double *x) {
  double sum = 0;
  for (int round = 1; round <= 3; round++) {
    used = 0;
    int *order = take(round * 4 * sizeof *order);
    double **rows = take(2 * sizeof *rows);
    for (int i = 0; i < round * 4; i++) order[i] = (i + round) % 3;
    for (int r = 0; r < 2; r++) {
      rows[r] = take(3 * sizeof **rows);
      for (int i = 0; i < 3; i++) rows[r][i] = sin(x[order[i + r]] + sum);
    }
    for (int i = 0; i < 3; i++) sum += rows[0][i] * rows[1][i];
  }
  return sum;
}
CASE(3, AT(0.7, -1.3, 0.4))
