// A symmetric matrix with distinct eigenvalues has smooth eigenvectors, also where it happens to be diagonal. The
// square root of [a c; c b], made from them, has the slope 1 / (sqrt a + sqrt b) in its corner along c.
// flags: -I/usr/include/eigen3
#include "../case.h"
#include <Eigen/Eigenvalues>
static double f(const double *x) {
  Eigen::Matrix2d m;
  m << x[0], x[2], x[2], x[1];
  return Eigen::SelfAdjointEigenSolver<Eigen::Matrix2d>(m).operatorSqrt()(0, 1);
}
REQUESTS(f)
int main() {
  CHECK(f, 3, AT(4, 9, 0.5));
  CHECK(f, 3, AT(4, 9, 0), GRADIENT(0, 0, 0.2));
  return failures != 0;
}
