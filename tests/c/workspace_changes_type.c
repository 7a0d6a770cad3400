// A block from malloc holds integers first and reals later, which C allows: a store sets its effective type.
#include "case.h"

static volatile int size = 4;

static double f(const double *x) {
  int n = size;
  void *work = malloc(n * sizeof(double));
  int *weight = work;
  for (int i = 0; i < n; i++) weight[i] = i * i + n;
  double sum = 0;
  for (int i = 0; i < n; i++) sum += weight[i] * x[i % 2];

  double *table = work;
  for (int i = 0; i < n; i++) table[i] = 1.0 / (i + 3);
  double result = 0;
  for (int i = 0; i < n; i++) result += table[n - 1 - i] * sum * sum;
  free(work);
  return result;
}

CASE(2, AT(0.3, 0.7))
