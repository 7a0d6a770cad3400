// Rules, solvers, split mode and the checker with C++'s lambdas, containers, templates and exceptions.
#include "case.h"
#include <ad.hpp>
#include <complex>
#include <vector>

using z = std::complex<double>;
using reals = std::vector<double>;

template <class T> void conjugate(int n, const T *x, T *y) {
  if (n < 0) throw n;
  for (int i = 0; i < n; i++) y[i] = T(ad_stop(x[i].real()), -ad_stop(x[i].imag()));
}

static z conjugated(int n, z x) {
  auto forward = [](int n, const z *x, const z *dx, z *y, z *dy) { conjugate(n, x, y), conjugate(n, dx, dy); };
  auto reverse = [](int, const z *, z *dx, const z *, const z *dy) { *dx += std::conj(*dy); };
  z y;
  ad_apply(conjugate<z>, forward, reverse, n, AD_IN(&x, 1), AD_OUT(&y, 1));
  return y;
}

static double opaque(const reals &x) { return ad_stop(x[0] * x[1]); }
static double instead(const reals &x) { return opaque(x) + x[0] * x[1] - ad_stop(x[0] * x[1]); }
AD_RULE(opaque, instead);

static double f(const reals &x, int n) {
  double root;
  ad_at_fixed_point([](double a, double *x) { *x = std::sqrt(a); },
                    [](double a, const double *x, double *next) { *next = (*x + a / *x) / 2; }, x[0], AD_OUT(&root, 1));
  return (conjugated(n, {x[0], x[1]}) * z(1, root)).real() + opaque(x);
}

int main() {
  reals x = {4, 3}, dx = {0, 0};
  EXPECT(ad::check(f, ad::in(x), 1), 0);
  auto pull_back = ad::record(f, ad::wrt(x, dx), 1);
  x.assign(100, 0);
  EXPECT(pull_back.value(), 22);
  pull_back(), pull_back(9);
  EXPECT(dx[0], 47.5);
  EXPECT(dx[1], 60);

  x = {4, 3};
  try {
    pull_back = ad::record(f, ad::wrt(x, dx), -1);
    failures++;
  } catch (int) {
  }
  double a = 2, da = 0, b, db = 1;
  ad::record([](double a, double &b) { b = a * a; }, ad::wrt(a, da), ad::wrt(b, db))();
  EXPECT(da, 4);
  return failures != 0;
}
