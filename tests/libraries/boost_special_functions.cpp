// Boost.Math computes in long double, with series, continued fractions, tables and guards against overflow.
// opt: -O0
#include "case.h"
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/ellint_1.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>

namespace math = boost::math;

static double gammas(const double *x) {
  return math::tgamma(x[0]) * math::lgamma(x[1]) + math::digamma(x[0] * x[1]) + math::gamma_p(x[0], x[1]);
}
static double betas(const double *x) { return math::beta(x[0], x[1]) + math::ibeta(x[0], x[1], x[2]); }
static double others(const double *x) {
  return math::erf_inv(x[1]) * math::ellint_1(x[1]) + math::cyl_bessel_j(0.3, x[0]) + math::cyl_bessel_i(1, x[0]);
}
REQUESTS(gammas)
REQUESTS(betas)
REQUESTS(others)

int main() {
  CHECK(gammas, 2, AT(2.3, 3.7));
  CHECK(betas, 3, AT(2.3, 3.7, 0.35));
  CHECK(others, 2, AT(2.7, 0.4));
  return failures != 0;
}
