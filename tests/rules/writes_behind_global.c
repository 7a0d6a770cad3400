// A function with a rule writes a table behind a global pointer, which the request has read before.
#include "case.h"

static volatile int size = 4;
static int *counts;

NOINLINE static void square(const double *a, double *b) {
  *b = *a * *a;
  for (int i = 0; i < size; i++) counts[i] += 10;
}
#include "rule_for_square.h"

static double f(const double *x) {
  int n = size;
  counts = malloc(n * sizeof *counts);
  for (int i = 0; i < n; i++) counts[i] = i + 1;
  double u = 0, v;
  for (int i = 0; i < n; i++) u += counts[i] * x[i % 2];
  square(&u, &v);
  free(counts);
  return v;
}

CASE(2, AT(0.3, 0.7))
