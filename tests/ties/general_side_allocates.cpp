// A shortcut may skip work that needs temporaries on the heap.
#include "case.h"

#include <vector>

static volatile int count = 3;

NOINLINE static void add_multiple(double factor, std::vector<double> &sums) {
  if (factor == 0) return;
  std::vector<double> products;
  for (double sum : sums) products.push_back(factor * cos(sum));
  for (size_t i = 0; i < sums.size(); i++) sums[i] += products[sums.size() - 1 - i];
}

static double f(const double *x) {
  std::vector<double> sums(x + 1, x + 1 + count);
  add_multiple(x[0], sums);
  return sums[0] * sums[1] + sums[2];
}

CASE(4, AT(0, 1, 2, 3))
