// State in objects, containers and statics is that of one call, whether the function returns or throws.
// opt: -O0 -O2
#include "case.h"
#include <ad.hpp>
#include <iostream>
#include <map>
#include <random>
#include <sstream>
#include <stdexcept>
#include <vector>

using Vector = std::vector<double>;
static int tables;
static Vector table() { return tables++, Vector(3, 2.0); }

struct Model {
  std::mt19937 generator{1};
  std::map<int, double> cache;
  Vector gains;

  void operator()(const Vector &x, Vector &y) {
    static const Vector weights = table();
    gains.push_back(weights[1] + std::uniform_real_distribution<double>()(generator));
    for (size_t i = 0; i < x.size(); i++) {
      if (!cache.count(i)) cache[i] = x[i] * x[i];
      y[i] = gains.back() * cache[i];
    }
    std::clog << "call " << gains.size() << std::endl;
  }
};

int main() {
  const int n = 20;
  Vector x(n, 3), y(n), plain(n), J;
  Model model, once;
  std::ostringstream log;
  std::streambuf *usual = std::clog.rdbuf(log.rdbuf());
  for (int call = 1; call < 4; call++) {
    model.cache.clear();
    ad::jacobian(J, model, ad::in(x), ad::out(y));
    EXPECT(model.gains.size(), call), EXPECT(model.cache.size(), n);
    for (int i = 0; i < n; i++) EXPECT(J[i * n + i], 6 * model.gains.back());
  }
  EXPECT(log.str() == "call 1\ncall 2\ncall 3\n", true), EXPECT(tables, 1);
  for (int call = 1; call < 4; call++) once(x, plain);
  EXPECT(y[0], plain[0]), EXPECT(model.generator == once.generator, true);
  std::clog.rdbuf(usual);

  // This static takes its value from the inputs, so each run initialises it.
  ad::hessian(J, [](const Vector &x) { static double first = x[19] * x[19]; return first; }, ad::in(x));
  EXPECT(J[n * n - 1], 2);

  int calls = 0, caught = 0;
  try {
    ad::jacobian(J, [&](const double *x, double *y) { calls++, y[0] = 2 * x[0]; if (x[0] > 0) throw std::range_error("x"); },
                 ad::in(x.data(), n), ad::out(y.data(), n));
  } catch (const std::range_error &) { caught++; }
  EXPECT(calls, 1), EXPECT(caught, 1), EXPECT(y[0], 6);
  return failures != 0;
}
