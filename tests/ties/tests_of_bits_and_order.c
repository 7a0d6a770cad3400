// Ties that are not written with `==`: on a real's bits or class, and through a three-way comparison. Asking such a
// comparison for one side alone is no tie.
// opt: -O0 -O2
#include "case.h"
#include <stdint.h>
#include <string.h>

static uint64_t bits(double x) {
  uint64_t all;
  return memcpy(&all, &x, sizeof all), all;
}

static int order(double a, double b) { return a < b ? -1 : a > b ? 1 : 0; }

static double f(const double *x) {
  double sum = (0 == bits(x[0]) || bits(x[0]) == bits(-0.0) ? 0 : sin(x[0])) + (bits(x[0]) << 1 ? 2 * sin(x[0]) : 0);
  sum += (isnormal(x[0]) ? 4 * sin(x[0]) : 0) + (bits(x[1]) != bits(1) ? 4 * x[1] * x[1] : 4);
  sum += order(x[1], 1) == 0 ? 8 : 8 * x[1] * x[1];
  int largest = 0;
  for (int i = 1; i < 4; i++)
    if (order(x[i], x[largest]) > 0) largest = i;
  return sum + largest * x[largest];
}
CASE(4, AT(0, 1, 3, 3), GRADIENT(7, 24, 2, 0))
