// With -ffast-math the optimiser may assume no infinities, yet a zero derivative must stay zero through one.
// opt: "-O2 -ffast-math" "-O3 -ffast-math -march=native -g"
#include "case.h"
#include <complex.h>

static double f(const double *x) {
  double t[40], sum = 0, largest = -9;
  for (int i = 0; i < 40; i++) t[i] = i % 5 ? pow(x[i % 3] + 2, 1.5) / (i + 1) : 0;
  for (int i = 0; i < 40; i++) sum += sqrt(t[i]) * sin(x[0]) / cos(x[0]), largest = fmax(largest, t[i]);
  double complex z = (x[0] + x[1] * I) / (x[2] + I);
  return sum + largest + cabs(z) + exp(x[0]) * exp(x[1]) + pow(x[2], 5);
}
CASE(3, AT(0.7, -1.3, 0.4))
