// The logarithm of a rotation is smooth at the identity, but its axis is not.
// opt: -O0
// flags: -I/usr/include/eigen3
// run-error: the axis of an `AngleAxis` jumps
#include "case.h"
#include <Eigen/Geometry>

static double f(const double *x) {
  Eigen::AngleAxisd rotation(Eigen::Quaterniond(1, 0, x[0], 0));
  return rotation.angle() * rotation.axis()[1];
}
CASE(1, AT(0))
