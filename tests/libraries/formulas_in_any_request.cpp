// A function with a formula still throws as it did, and serves whole Jacobians and offloads like any other.
// flags: -std=c++20 -g
#include "../case.h"

#include <adcc/jacobians.h>
#include <cmath>
#include <stdexcept>

static double caught(const double *x) {
  try {
    return std::sph_bessel(1, x[0]);
  } catch (const std::domain_error &) {
    return 2 * x[0];
  }
}
REQUESTS(caught)

int main() {
  CHECK(caught, 1, AT(-1));
  CHECK(caught, 1, AT(0), GRADIENT(1 / 3.0));
  return failures != 0;
}
