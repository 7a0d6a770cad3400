// The typed layer: lanes of objects, containers as inputs and results, and an exception on its way through a driver.
// opt: "-O1 -std=c++11"
#include "case.h"
#include <ad.hpp>
#include <vector>

using Vector = std::vector<double>;

struct Spring {
  Vector lengths;
  double stiffness;
  double energy(double scale) const { return stiffness * lengths[0] * lengths[1] * scale; }
};

// Stored by columns, like Eigen's.
struct Matrix {
  Vector entries;
  long height = 0, width = 0;
  long rows() const { return height; }
  long cols() const { return width; }
  void resize(long m, long n) { entries.resize((height = m) * (width = n)); }
  double &operator()(long i, long j) { return entries[j * height + i]; }
};

static void residual(const Vector &x, Vector &y, double a) {
  if (a < 0) throw 1;
  for (size_t i = 0; i < y.size(); i++) y[i] = a * x[i] * x[i + 1];
}

// A request that can catch makes invokes of its calls, whose tapes lie on top of their caller's.
static NOINLINE double power(double x, int n) {
  if (n < 0) throw n;
  try {
    return n ? sin(x) * power(cos(x) + x, n - 1) : 1;
  } catch (float) {
    return 0;
  }
}

static void lanes() {
  double slope = 0, both[2] = {};
  ad::reverse(power, ad::wrt(0.5, slope), 3), ad::reverse_lanes<2>(power, ad::lanes(0.5, both), 3);
  EXPECT(both[0], slope), EXPECT(both[1], slope);

  Spring spring{{2, 3}, 5};
  std::vector<Spring> axes = {{{1, 0}, 0}, {{0, 0}, 1}};
  double dscale[] = {0, 1};
  std::array<double, 2> slopes = ad::forward_lanes<2>(&Spring::energy, ad::lanes(spring, axes), ad::lanes(0.5, dscale));
  EXPECT(slopes[0], 7.5), EXPECT(slopes[1], 33);

  double x[] = {2, 3}, y[2], dx[2][2] = {}, first[] = {1, 0}, second[] = {0, 1}, *dy[] = {first, second};
  ad::reverse_lanes<2>([](const double *x, double *y) { y[0] = x[0] * x[1], y[1] = x[1] * x[1]; }, ad::lanes(x, dx),
                       ad::lanes(&y[0], dy));
  EXPECT(dx[0][0], 3), EXPECT(dx[0][1], 2), EXPECT(dx[1][0], 0), EXPECT(dx[1][1], 6);

  double (*area)(const Spring &) = [](const Spring &s) { return s.energy(1); };
  Spring shadows[] = {{{0, 0}, 0}, {{0, 0}, 1}};
  EXPECT(__ad_reverse_lanes(2, area, AD_LANES(spring, shadows)), 30);
  EXPECT(shadows[0].lengths[1], 10), EXPECT(shadows[1].stiffness, 7);
}

int main() {
  lanes();
  Vector x = {1, 2, 3}, y(2), g;
  Matrix J;
  ad::jacobian(J, residual, ad::in(x), ad::out(y), 2.0);
  EXPECT(J.rows(), 2), EXPECT(J.cols(), 3), EXPECT(J(0, 1), 2), EXPECT(J(1, 0), 0), EXPECT(J(1, 1), 6), EXPECT(y[1], 12);

  double weight = 2, H[3][3], Hv[3];
  auto cost = [&](const double *x) { return weight * x[0] * x[1] * x[2]; };
  EXPECT(ad::gradient(g, cost, ad::in(x.data(), 3)), 12);
  EXPECT(g.size(), 3), EXPECT(g[0], 12), EXPECT(g[2], 4);
  EXPECT(ad::hessian(H, cost, ad::in(x.data(), 3)), 12);
  EXPECT(H[0][1], 6), EXPECT(H[1][1], 0);
  EXPECT(ad::hessian_vector(Hv, g, cost, ad::in(x.data(), 3)), 12);
  EXPECT(Hv[0], 6 * g[1] + 4 * g[2]);

  ad::sparse S;
  std::array<double, 3> fixed = {{1, 2, 3}};
  ad::sparse_hessian(S, [](const std::array<double, 3> &x) { return x[0] * x[2] + x[1]; }, ad::in(fixed));
  EXPECT(S.row_start[3], 2), EXPECT(S.column[0], 2), EXPECT(S.value[1], 1);
  for (double a : {-1.0, 2.0}) try {
    ad::sparse_jacobian(S, residual, ad::in(x), ad::out(y), a);
    EXPECT(a, 2), EXPECT(S.row_start[2], 4), EXPECT(S.value[3], 4);
  } catch (int) {
    EXPECT(a, -1);
  }
  return failures != 0;
}
