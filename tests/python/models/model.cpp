#include <array>
#include <stdexcept>
#include <vector>

namespace physics {
double norm(const std::vector<double> &x, const double &scale) {
  if (x.empty()) throw std::invalid_argument("no elements");
  double sum = 0;
  for (double one : x) sum += scale * one * one;
  return sum;
}

std::vector<double> products(std::vector<double> x, std::array<double, 2> by) {
  for (double &one : x) one = one * by[0] + by[1];
  return x;
}

double twice(double x) { return 2 * x; }
float twice(float x) { return 3 * x; }
} // namespace physics
