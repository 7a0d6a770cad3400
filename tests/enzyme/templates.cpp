// Requests are mangled templates, made by wrappers that forward their markers, where exceptions may pass.
#include "case.h"
#include <stdexcept>
#include <vector>

namespace markers {
extern int enzyme_const, enzyme_dup;
}
using namespace markers;
template <class R, class... T> R __enzyme_autodiff(T...);
template <class R, class... T> R __enzyme_fwddiff(T...);

template <class R, class F, class... A> R gradient(F f, A &&...arguments) {
  return __enzyme_autodiff<R>((void *)f, static_cast<A &&>(arguments)...);
}

static double norm(const std::vector<double> &v, float scale) {
  if (v.empty()) throw std::invalid_argument("empty");
  double sum = 0;
  for (double e : v) sum += e * e;
  return scale * sum;
}

static void copy(double *to, const double *from, size_t n) { memcpy(to, from, n * sizeof *to); }

int main() {
  std::vector<double> v = {1, 2}, dv = {0, 0}, none, dnone;
  EXPECT(__enzyme_autodiff<float>((void *)norm, &v, &dv, 3.0f), 5);
  EXPECT(dv[1], 12);
  gradient<void>(norm, enzyme_dup, &v, &dv, enzyme_const, 1.0f);
  EXPECT(dv[1], 16);
  EXPECT(__enzyme_fwddiff<double>(+[](double x) { return x * x; }, 3.0, 1.0), 6);
  std::vector<double> w(2), seeds = {1, 2};
  gradient<void>(copy, w.data(), seeds.data(), v.data(), dv.data(), v.size());
  EXPECT(dv[1], 18), EXPECT(seeds[1], 0);
  bool caught = false;
  try {
    gradient<float>(norm, &none, &dnone, 1.0f);
  } catch (const std::invalid_argument &) {
    caught = true;
  }
  EXPECT(caught, 1);
  return failures != 0;
}
