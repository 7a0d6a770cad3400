// A loop that only adds to the result allocates blocks, and a callee keeps their addresses for later.
#include "case.h"
#include <stdlib.h>

static volatile int count = 5;

static void put(double **list, int index, double *block) {
  if (index > 0) put(list + 1, index - 1, block), count = count;
  else *list = block;
}

static double f(const double *x) {
  double *list[8], sum = 0;
  int n = count;
  for (int i = 0; i < n; i++) put(list, i, calloc(2, sizeof sum)), sum += x[i & 1] * x[0];
  for (int i = 0; i < n; i++) list[i][0] = x[0] * i, list[i][1] = sin(x[1] + i);
  for (int i = 0; i < n; i++) sum += list[i][0] * list[(i + 1) % n][1];
  for (int i = 0; i < n; i++) free(list[i]);
  return sum;
}
CASE(2, AT(0.3, 0.7))
