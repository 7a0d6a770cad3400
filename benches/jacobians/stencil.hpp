// The Bratu problem on a square grid, for any type of number.
#pragma once
#include <cmath>

template <class Real> void bratu(const Real *u, Real *r, int side) {
  const double source = 6.0 / (side + 1) / (side + 1);
  for (int i = 0; i < side; i++)
    for (int j = 0; j < side; j++) {
      int k = i * side + j;
      Real sum = 4 * u[k] - source * exp(u[k]);
      if (i > 0) sum -= u[k - side];
      if (i + 1 < side) sum -= u[k + side];
      if (j > 0) sum -= u[k - 1];
      if (j + 1 < side) sum -= u[k + 1];
      r[k] = sum;
    }
}

// Seconds for the first Jacobian, which finds and colours the pattern, and for each later one.
struct Times {
  double first, later, sum_of_entries;
};
Times time_adolc(double *u, int side);
