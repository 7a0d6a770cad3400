// ad.hpp passes marked and unmarked arguments to parameters of every kind, and returns the callable's own type.
#include "case.h"
#include <ad.hpp>
#include <array>
#include <complex>
#include <memory>
#include <string>
#include <vector>

using Vector = std::vector<double>;
struct Body {
  int id;
  float mass;
  double speed;
};

static double by_reference(const double &x, double &&y, const std::string &name, int &count) {
  count++;
  return x * x * y * name.size();
}
static void accumulate(double x, double &sum) { sum += x * x; }
static double by_value(Vector v) { return v.push_back(v[0] * v[1]), v[0] = 0, v[1] * v[2]; }
static bool scale(Vector &v, double by) {
  for (double &e : v) e *= by;
  return true;
}
static double energy(Body body) { return body.mass * body.speed * body.speed / 2; }
static double trace(const double (&m)[2][2], const double *weights) {
  return m[0][0] * weights[0] + m[1][1] * weights[1];
}
static const double &larger(const double &a, const double &b) { return a < b ? b : a; }
static long double owned(std::unique_ptr<int> power, long double x) { return powl(x, *power); }

static void check_arguments() {
  double x = 3, dx = 0, sum = 1, dsum = 2;
  int count = 0;
  EXPECT(ad::reverse(by_reference, ad::wrt(x, dx), 2.0, "four", count), 72);
  EXPECT(dx, 48), EXPECT(count, 1);
  ad::reverse(accumulate, ad::wrt(x, dx), ad::wrt(sum, dsum));
  EXPECT(dx, 60), EXPECT(sum, 10), EXPECT(dsum, 2);
  ad::forward(accumulate, ad::wrt(x, 1.0), ad::wrt(sum, dsum));
  EXPECT(dsum, 8);

  Vector v = {2, 3}, dv = {0, 0};
  const Vector direction = {0, 1};
  EXPECT(ad::reverse(by_value, ad::wrt(v, dv)), 18);
  EXPECT(v[0], 2), EXPECT(dv[0], 9), EXPECT(dv[1], 12);
  EXPECT(ad::forward(by_value, ad::wrt(v, direction)), 12);
  dv = {1, 0}, dx = 0;
  EXPECT(ad::reverse(scale, ad::wrt(v, dv), ad::wrt(x, dx)), true);
  EXPECT(v[1], 9), EXPECT(dv[0], 3), EXPECT(dx, 2);

  Body body = {1, 2, 3}, dbody = {1, 0, 0};
  ad::reverse(energy, ad::wrt(body, dbody));
  EXPECT(dbody.id, 1), EXPECT(dbody.mass, 4.5), EXPECT(dbody.speed, 6);
  EXPECT(ad::forward(energy, ad::wrt(body, Body{1, 1, 1})), 10.5);

  double m[2][2] = {{1, 2}, {3, 4}}, dm[2][2] = {}, weights[2] = {5, 6};
  dv = {0, 0};
  ad::reverse(trace, ad::wrt(m, dm), ad::wrt(weights, dv.data()));
  EXPECT(dm[1][1], 6), EXPECT(dv[1], 4);
}

static void check_results() {
  EXPECT(ad::forward(larger, 1.0, ad::wrt(2.0, 7.0)), 7);
  auto slope = ad::forward(owned, std::make_unique<int>(3), ad::wrt(2.0L, 1.0L));
  static_assert(std::is_same<decltype(slope), long double>::value, "");
  EXPECT(slope, 12);
  auto pair = ad::forward([](double t) { return std::array<double, 2>{4, t * t}; }, ad::wrt(3.0, 1.0));
  EXPECT(pair[0], 0), EXPECT(pair[1], 6);
  auto turn = ad::forward([](double t) { return std::polar(2.0, t); }, ad::wrt(0.0, 1.0));
  EXPECT(turn.real(), 0), EXPECT(turn.imag(), 2);
  Vector list = ad::forward([](double t) { return Vector{t, 4, t * t}; }, ad::wrt(3.0, 1.0));
  EXPECT(list.size(), 3), EXPECT(list.at(0), 1), EXPECT(list.at(1), 0), EXPECT(list.at(2), 6);
}

int main() {
  check_arguments();
  check_results();
  return failures != 0;
}
