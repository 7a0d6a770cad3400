// enzyme::autodiff in each mode, with each kind of argument and result.
#include "case.h"
#include <enzyme/enzyme>
#include <vector>

using namespace enzyme;
struct Point {
  double x = 1, y = 1;
};

static double area(double x, double y) { return x * x * y; }
static void square(const double *x, double *out) { *out = *x * *x; }
static double ends(const std::vector<double> &v, int last) { return v[0] * v[last]; }
static Point swirl(Point p) { return {p.x * p.y, p.x}; }

int main() {
  tuple<tuple<double, double>> both = autodiff<Reverse>(area, Active{3.0}, Active{2.0});
  EXPECT(get<0>(get<0>(both)), 12), EXPECT(get<1>(get<0>(both)), 9);
  auto [gradients, value] = autodiff<ReverseWithPrimal, Active<double>>(area, Const{3.0}, Active{2.0});
  EXPECT(get<1>(gradients), 9), EXPECT(value, 18);
  auto unseeded = autodiff<ReverseWithPrimal, Const<double>>(&area, Active{3.0}, Const{2.0});
  EXPECT(get<0>(get<0>(unseeded)), 0), EXPECT(get<1>(unseeded), 18);

  double x = 3, dx = 1, out, seed = 2;
  autodiff<Reverse>(square, Duplicated<const double *>{&x, &dx}, DuplicatedNoNeed{&out, &seed});
  EXPECT(dx, 13), EXPECT(seed, 0);
  autodiff<Forward>(square, Duplicated{&x, &dx}, Duplicated{&out, &seed});
  EXPECT(seed, 78);
  std::vector<double> v = {2, 5}, dv = {0, 0};
  autodiff<Reverse>(ends, Duplicated<const std::vector<double> &>{v, dv}, Const{1});
  EXPECT(dv[0], 5), EXPECT(dv[1], 2);
  Point slopes = get<0>(get<0>(autodiff<Reverse>([x](Point p) { return x * p.x * p.y; }, Active{Point{2, 5}})));
  EXPECT(slopes.x, 15), EXPECT(slopes.y, 6);

  tuple<double> tangent = autodiff<Forward>(area, Duplicated{3.0, 1.0}, Const{2.0});
  EXPECT(get<0>(tangent), 12);
  tuple<double, double> pair = autodiff<Forward, Duplicated<double>>(area, Duplicated{3.0, 1.0}, Duplicated{2.0, 1.0});
  EXPECT(get<0>(pair), 18), EXPECT(get<1>(pair), 21);
  EXPECT(get<0>(autodiff<Forward, Const<double>>(area, Duplicated{3.0, 1.0}, Const{2.0})), 18);
  Point moved = get<0>(autodiff<Forward>(swirl, Duplicated{Point{2, 5}, Point{0, 1}}));
  EXPECT(moved.x, 2), EXPECT(moved.y, 0);

  EXPECT(__enzyme_autodiff<Point>((void *)area, enzyme_out, 3.0, enzyme_out, 2.0).y, 9);
  return failures != 0;
}
