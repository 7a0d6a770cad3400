/* The dot product of two long vectors. Each thread reads a part of them that no other does. */
#include "bench.h"

enum { LENGTH = 1 << 21 };

static double dot(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += x[i] * x[n + i];
  return sum;
}

static volatile int length = LENGTH;
static double value(const double *x) { return dot(x, length); }
static double gradient(const double *x, double *dx) { return __ad_reverse(dot, AD_WRT(x, dx), length); }

int main(void) {
  static double x[2 * LENGTH];
  fill(x, 2 * LENGTH, -1, 1);
  return measure("dot", value, gradient, x, 2 * LENGTH);
}
