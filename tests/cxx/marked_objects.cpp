// AD_WRT in C++: objects and unions by reference, tangents of any number type, and functions as lambdas.
#include "case.h"
#include <vector>

union Cell {
  double real;
  long count;
};
static double ends(const std::vector<double> &v) { return v.front() * v.back(); }
static double square(Cell &cell) noexcept { return cell.real * cell.real; }

int main() {
  std::vector<double> v = {2, 5}, dv = {0, 0};
  const std::vector<double> &view = v;
  EXPECT(__ad_reverse(ends, AD_WRT(view, dv)), 10);
  EXPECT(dv[0], 5);
  Cell cell = {3}, dcell = {1};
  EXPECT(__ad_forward(square, AD_WRT(cell, dcell)), 6);
  auto cube = [](double x) { return x * x * x; };
  const double x = 2;
  long steps = 3;
  EXPECT(__ad_forward(cube, AD_WRT(x, 1L)), 12);
  EXPECT(__ad_forward(cube, AD_WRT(x, steps)), 36);
  EXPECT(__ad_differentiate(cube, 0)(x), 12);
  return failures != 0;
}
