// LU swaps rows in place, and the determinant reuses the factors.
// opt: -O2
#include "eigen_problem.h"
#include <eigen3/Eigen/LU>

static double f(const double *x) {
  Eigen::PartialPivLU<Matrix> factors(matrix(x, SIZE));
  Vector solution = factors.solve(right_side(x, SIZE));
  return solution.squaredNorm() + log(fabs(factors.determinant()));
}
CASE(3, AT(0.9, 1.2, -0.8))
