// Cholesky takes roots in place, and solves with a triangle and its transpose.
// opt: -O2
#include "eigen_problem.h"
#include <eigen3/Eigen/Cholesky>

static double f(const double *x) {
  Matrix a = matrix(x, SIZE), gram = a.transpose().lazyProduct(a);
  Eigen::LLT<Matrix> factors(gram);
  Vector solution = factors.solve(right_side(x, SIZE));
  return solution.sum() + factors.matrixLLT().diagonal().array().log().sum();
}
CASE(3, AT(0.9, 1.2, -0.8))
