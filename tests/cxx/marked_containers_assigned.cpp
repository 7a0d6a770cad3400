// One marked container is assigned to another, and both are used afterwards. The library copies them as bytes.
// flags: -I/usr/include/eigen3
#include "case.h"
#include <Eigen/Dense>
#include <ad.hpp>
#include <algorithm>
#include <complex>
#include <deque>
#include <valarray>
#include <vector>

struct Particle { double x; int kind; float weight; };

static double number(double x) { return x; }
static double number(float x) { return x; }
static double number(std::complex<double> z) { return z.imag(); }
static double number(const Particle &p) { return p.kind * p.x + p.weight; }
static double number(const std::vector<double> &row) { return row.at(1); }

template <class Container> struct State { Container now, old; };

// The products of the elements with their copies: the gradient is twice the numbers, and the old values have none.
template <class Container, class Copy> static void check(Container values, Container zeros, double scale, Copy copy) {
  State<Container> state{values, zeros}, shadow{zeros, zeros};
  auto f = [copy](State<Container> &s) {
    copy(s.now, s.old);
    double sum = 0;
    for (int i = 0; i < 2; i++) sum += number(s.now[i]) * number(s.old[i]);
    return sum;
  };
  ad::reverse(f, ad::wrt(state, shadow));
  for (int i = 0; i < 2; i++) {
    EXPECT(number(shadow.now[i]), 2 * scale * number(values[i]));
    EXPECT(number(shadow.old[i]), 0);
  }
}

// Its pointers may seem to point at the new block of reals that an assignment could allocate.
struct Indexed { std::vector<int> order, old_order; std::vector<double> x, old_x; int steps; };

static void check_integers() {
  Indexed s{{1, 0}, {0, 1}, {2, 3}, {0, 0}, 7}, shadow{s.order, s.old_order, {0, 0}, {0, 0}, 7};
  auto f = [](Indexed &s) {
    s.old_order = s.order, s.old_x = s.x, s.steps++;
    return s.x[s.old_order[0]] * s.old_x[1];
  };
  ad::reverse(f, ad::wrt(s, shadow));
  EXPECT(shadow.x[1], 6);
  EXPECT(shadow.steps + shadow.old_order.at(1) + shadow.old_x.size(), 10);
}

int main() {
  check_integers();
  auto assign = [](const auto &from, auto &to) { to = from; };
  auto copy = [](const auto &from, auto &to) { std::copy(from.begin(), from.end(), to.begin()); };
  auto backward = [](const auto &from, auto &to) { std::copy_backward(from.begin(), from.end(), to.end()); };
  auto bytes = [](const auto &from, auto &to) { memcpy(to.data(), from.data(), from.size() * sizeof from[0]); };
  check<std::vector<double>>({2, 3}, {0, 0}, 1, assign);
  check<std::vector<double>>({2, 3}, {0, 0}, 1, copy);
  check<std::vector<double>>({2, 3}, {0, 0}, 1, backward);
  check<std::vector<double>>({2, 3}, {0, 0}, 1, bytes);
  check<std::vector<float>>({2, 3}, {0, 0}, 1, assign);
  check<std::vector<std::complex<double>>>({{1, 2}, {1, 3}}, {0, 0}, 1, assign);
  check<std::vector<Particle>>({{2, 3, 1}, {4, 3, 5}}, {{0, 3, 0}, {0, 3, 0}}, 3 * 3 + 1, assign);
  check<std::vector<std::vector<double>>>({{1, 2}, {1, 3}}, {{0, 0}, {0, 0}}, 1, assign);
  check<std::deque<double>>({2, 3}, {0, 0}, 1, assign);
  check<std::valarray<double>>({2, 3}, {0, 0}, 1, assign);
  check<Eigen::VectorXd>(Eigen::Vector2d(2, 3), Eigen::Vector2d(0, 0), 1, assign);
  return failures != 0;
}
