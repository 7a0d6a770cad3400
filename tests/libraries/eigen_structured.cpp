// A determinant is smooth at any rank, and distinct eigenvalues have smooth vectors however many entries are 0.
// flags: -I/usr/include/eigen3
// opt: -O1
#include "orders.h"

#include <Eigen/Dense>

static Eigen::MatrixXd start;

template <class Matrix> static Matrix moved(const double *x) {
  Matrix m = start;
  for (int i = 0; i < m.rows(); i++)
    for (int j = 0; j < m.cols(); j++) m(i, j) += x[0] * sin(1 + i * i + 3 * j * (i + 1)) + x[1] * cos(2 * i * j + j * j);
  return m;
}

static double determinant(const double *x) { return moved<Eigen::MatrixXd>(x).determinant(); }
static double fixed_determinant(const double *x) { return moved<Eigen::Matrix<double, 5, 5>>(x).determinant(); }

template <class Matrix> static double root(const double *x) {
  Eigen::SelfAdjointEigenSolver<Matrix> solver(moved<Matrix>(x));
  return solver.operatorSqrt().col(0).sum() + solver.eigenvalues()[1];
}

// The lowest eigenvalue is apart, so it does not matter that the others are equal.
static double lowest(const double *x) {
  Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> solver(moved<Eigen::Matrix3d>(x));
  return pow(solver.eigenvectors().col(0).sum(), 2) + solver.eigenvalues()[0];
}

static double middle_value(const double *x) {
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(moved<Eigen::MatrixXd>(x), Eigen::EigenvaluesOnly);
  return solver.eigenvalues()[1];
}

int main() {
  for (int rank = 0; rank <= 3; rank++) {
    start.setZero(3, 3);
    for (int i = 0; i < rank; i++) start(i, (i + 1) % 3) = i + 2;
    TWO_ORDERS(determinant, {0, 0}), TWO_ORDERS(determinant, {0.5, 0.25});
    start.setZero(5, 5);
    for (int i = 0; i < rank + 2; i++) start(i, (i + 2) % 5) = i + 1;
    TWO_ORDERS(fixed_determinant, {0, 0});
  }
  start = Eigen::Vector3d(9, 1, 4).asDiagonal();
  TWO_ORDERS(root<Eigen::Matrix3d>, {0, 0}), TWO_ORDERS(root<Eigen::Matrix3d>, {0.25, 0.125});
  start = Eigen::Vector4d(9, 1, 4, 6).asDiagonal();
  TWO_ORDERS(root<Eigen::MatrixXd>, {0, 0}), TWO_ORDERS(middle_value, {0, 0});
  start(1, 0) = start(2, 1) = 1;
  TWO_ORDERS(root<Eigen::MatrixXd>, {0, 0}), TWO_ORDERS(middle_value, {0, 0}), TWO_ORDERS(middle_value, {0.25, 0.125});
  start = Eigen::Vector3d(4, 1, 4).asDiagonal();
  TWO_ORDERS(lowest, {0, 0});

  // Equal eigenvalues have no smooth vectors, so nothing that is made from them may look like a slope.
  double x[2] = {0, 0}, dx[2] = {0, 0}, v[2] = {1, 0};
  Orders<root<Eigen::Matrix3d>>::reverse(x, dx);
  failures += isfinite(dx[0]) || isfinite(Orders<root<Eigen::Matrix3d>>::forward(x, v));
  return failures != 0;
}
