// Eigen's QR factors jump at a triangular matrix. That does no harm while the zeros are constants. Where they move, the
// factors have lost their slopes, and the solution must not seem to have any.
// flags: -I/usr/include/eigen3
// opt: -O1
// may-refuse
#include <Eigen/QR>

#include "../case.h"

static double solved(double corner, double below) {
  Eigen::Matrix<double, 3, 2> a;
  a << 2, corner, below, 3, 0, 1;
  Eigen::Vector3d b(1, 2, 3);
  return a.householderQr().solve(b).sum() + 2 * a.colPivHouseholderQr().solve(b).sum();
}
static double f(const double *x) { return solved(x[0], x[1]); }
static double zeros_stay(const double *x) { return solved(x[0], 0); }

REQUESTS(f)
REQUESTS(zeros_stay)
int main() {
  CHECK(f, 2, AT(1, 0.5));
  CHECK(zeros_stay, 1, AT(1));
  double x[2] = {1, 0}, dx[2] = {0, 0}, across[2] = {0, 1};
  f_reverse(x, dx);
  EXPECT(dx[0], slope(f, x, 2, 0));
  return failures != 0 || isfinite(dx[1]) || isfinite(f_forward(x, across));
}
