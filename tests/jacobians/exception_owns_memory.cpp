// The destructor of an exception frees its memory unseen, so the driver must not free that again.
// opt: -O2
#include "case.h"
#include <vector>

struct Failure {
  std::vector<double> last;
};

static void f(const double *x, double *y) {
  try {
    throw Failure{{x[0] * x[0]}};
  } catch (const Failure &failure) {
    y[0] = failure.last[0];
  }
}

int main() {
  double x = 3, y = 0, slope;
  __ad_jacobian(&slope, f, AD_IN(&x, 1), AD_OUT(&y, 1));
  EXPECT(slope, 6);
  return failures != 0;
}
