// Householder reflections solve a least-squares problem.
// opt: -O2
#include "eigen_problem.h"
#include <eigen3/Eigen/QR>

static double f(const double *x) {
  Eigen::HouseholderQR<Matrix> factors(matrix(x, SIZE + 2));
  Vector fit = factors.solve(right_side(x, SIZE + 2));
  return fit.squaredNorm() + factors.matrixQR()(1, 3);
}
CASE(3, AT(0.9, 1.2, -0.8))
