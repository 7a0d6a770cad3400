// Densities, distribution functions and quantiles, with respect to the parameters too. Some quantiles iterate.
// opt: -O0
#include "case.h"
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/weibull.hpp>

namespace math = boost::math;

static double closed_forms(const double *x) {
  math::normal normal(x[0], x[1]);
  math::weibull weibull(x[0], x[1]);
  return pdf(normal, x[2]) + cdf(normal, x[2]) * quantile(normal, x[2]) + cdf(complement(weibull, x[2]));
}
static double iterated(const double *x) {
  math::gamma_distribution<> gamma(x[0], x[1]);
  return pdf(gamma, x[2]) + quantile(gamma, x[2]) + cdf(math::students_t(x[0]), x[1]);
}
REQUESTS(closed_forms)
REQUESTS(iterated)

int main() {
  CHECK(closed_forms, 3, AT(1.3, 0.8, 0.35));
  CHECK(iterated, 3, AT(3.3, 0.8, 0.35));
  return failures != 0;
}
