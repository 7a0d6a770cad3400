// The typed layer: lambdas with and without captures, function objects, plain functions, and typed requests inside.
#include <ad.hpp>

#include "check.h"
#include <array>

struct Polynomial {
  std::array<double, 4> c;
  double operator()(double x) const { return c[0] + x * (c[1] + x * (c[2] + x * c[3])); }
};

struct Cleanup {
  ~Cleanup() { fflush(stdout); }
};

static double twice(std::size_t i, const double *x) { return 2 * x[i]; }

int main() {
  const long n = 1000;
  Cleanup makes_calls_invokes;
  double *x = samples(n, 1), *y = samples(n, 2), sum = 0, slopes = 0;
  Polynomial p{{1, 2, 3, 4}}, dp{};
  float shift = 0.5f;
  for (long i = 0; i < n; i++) sum += x[i], slopes += 2 + x[i] * (6 + 12 * x[i]);

  NEAR(ad::offload([](int i) { return 1.0f * i; }, n), n * (n - 1) / 2, 0);
  NEAR(ad::offload(twice, n, AD_IN(x, n)), 2 * sum, 1e-13);
  NEAR(__ad_offload(twice, n, AD_IN(x, n)), 2 * sum, 1e-13);
  NEAR(ad::offload([p](long i, const double *x) { return ad::forward(p, ad::wrt(x[i], 1.0)); }, n, AD_IN(x, n)), slopes, 1e-13);

  ad::offload([=](int i, const double *x, double *y) { y[i] = x[i] + shift; }, n, AD_IN(x, n), AD_OUT(y, n));
  NEAR(y[n - 1], x[n - 1] + 0.5, 0);

  auto fit = [](long i, const Polynomial *p, Polynomial *dp, const double *x) { ad::reverse(ad::wrt(*p, *dp), x[i]); };
  ad::offload(fit, n, AD_IN(&p, 1), AD_INOUT(&dp, 1), AD_IN(x, n));
  NEAR(dp.c[0], n, 0), NEAR(dp.c[1], sum, 1e-12);
  return finish();
}
