// The QR iteration ends on entries that are exactly 0, often at one stroke. None of those is a special point.
// flags: -I/usr/include/eigen3 -DNDEBUG
// opt: -O1
#include "case.h"
#include <Eigen/Eigenvalues>

static double f(const double *x) {
  Eigen::Matrix3d a;
  a << x[0], 0, 0, x[1], 2, 0, 0.5, x[2], 4;
  return Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d>(a, Eigen::EigenvaluesOnly).eigenvalues()[1];
}
REQUESTS(f)
int main() {
  for (int i = 1; i <= 100; i++) CHECK(f, 3, AT(-0.1 * i, 0.03 * i, 1 + 0.01 * i));
  return failures != 0;
}
