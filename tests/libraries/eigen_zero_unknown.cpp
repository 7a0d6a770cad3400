// The first unknown is exactly 0, where Eigen's triangular solve skips a column, and with it a derivative.
// opt: -O0
#include "case.h"
#include <eigen3/Eigen/Core>

static double f(const double *x) {
  Eigen::MatrixXd lower(2, 2);
  lower << 2, 0, 3, x[1];
  Eigen::VectorXd b(2);
  b << x[0], 1;
  lower.triangularView<Eigen::Lower>().solveInPlace(b);
  return b[0] + b[1];
}
CASE(2, AT(0, 4))
