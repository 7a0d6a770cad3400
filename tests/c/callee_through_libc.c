// libc calls back into the program, which changes an active global from there.
// may-refuse
#include "case.h"
#include <search.h>

static double total;
static int add_and_compare(const void *a, const void *b) { return total *= 2, *(const int *)a != *(const int *)b; }

static double f(const double *x) {
  int keys[3] = {4, 5, 6}, key = 6;
  size_t count = 3;
  total = x[0] * x[0];
  lfind(&key, keys, &count, sizeof key, add_and_compare);
  return total;
}
CASE(1, AT(0.7))
