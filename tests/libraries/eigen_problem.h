// A linear system that depends on three numbers.
#pragma once
#include "case.h"
#include <eigen3/Eigen/Core>

using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;
enum { SIZE = 5 };

// The largest entries lie off the diagonal, so LU must pivot.
static Matrix matrix(const double *x, int rows) {
  Matrix a(rows, SIZE);
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < SIZE; j++) a(i, j) = sin(x[(i + j) % 3] * (i + 1) / 4 + j) + 4 * (i == (j + 2) % SIZE);
  return a;
}
static Vector right_side(const double *x, int rows) { return Vector::LinSpaced(rows, x[0], x[1] * x[2]); }
