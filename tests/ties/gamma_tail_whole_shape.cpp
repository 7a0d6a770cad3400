// The regularised upper gamma function is smooth in its shape, at whole and half numbers too, and far in its tail.
#include "case.h"
#include <boost/math/special_functions/gamma.hpp>
static double f(const double *x) { return log(boost::math::gamma_q(x[0], x[1])); }
REQUESTS(f)
int main() {
  CHECK(f, 2, AT(3.2, 30));
  CHECK(f, 2, AT(4, 6));
  return failures != 0;
}
