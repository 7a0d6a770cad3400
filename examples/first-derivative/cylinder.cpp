// The surface of a cylinder, and how it changes with the radius and the height.
#include <ad.hpp>
#include <cmath>
#include <cstdio>

struct Cylinder {
  double r, h;
  double area() const { return 2 * M_PI * r * (r + h); }
};

int main() {
  Cylinder can{1, 2};

  // The derivative along one direction.
  Cylinder along_r{1, 0};
  std::printf("d area / d r = %.6f\n", ad::forward(&Cylinder::area, ad::wrt(can, along_r)));

  // The value and the whole gradient, in one call.
  Cylinder gradient{0, 0};
  double value = ad::reverse(&Cylinder::area, ad::wrt(can, gradient));
  std::printf("area = %.6f, gradient = (%.6f, %.6f)\n", value, gradient.r, gradient.h);
}
