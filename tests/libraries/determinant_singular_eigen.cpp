// The determinant is a polynomial, so a singular matrix has a gradient: its cofactors.
// flags: -I/usr/include/eigen3
#include "../case.h"
#include <Eigen/LU>
static double f(const double *x) {
  Eigen::MatrixXd m(2, 2);
  m << x[0], x[1], x[2], x[3];
  return m.determinant();
}
REQUESTS(f)
int main() {
  CHECK(f, 4, AT(2, 6, 1, 3));
  CHECK(f, 4, AT(0, 6, 0, 3));
  return failures != 0;
}
