// Each function is smooth at the point, where two kinks cancel, or a kink and a jump.
#include "case.h"
#include <algorithm>
#include <cmath>

static double tail(double z) { return std::log1p(std::exp(-std::abs(z))); }
static double by_max(const double *x) { return std::max(x[0], 0.0) + tail(x[0]); }
static double by_max_swapped(const double *x) { return std::max(0.0, x[0]) + tail(x[0]); }
static double by_min(const double *x) { return x[0] - std::min(x[0], 0.0) + tail(x[0]); }
static double by_negative(const double *x) { return x[0] + std::fmax(-x[0], 0) + tail(x[0]); }
static double by_choice(const double *x) { return (x[0] >= 0 ? x[0] : 0) + std::log1p(std::exp(x[0] > 0 ? -x[0] : x[0])); }
static double scaled(const double *x) { return (x[0] > 0 ? x[1] * x[0] : 0) + x[1] * tail(x[0]); }
static double of_two(const double *x) { return std::max(x[0], x[1]) + tail(x[1] - x[0]); }
static double by_difference(const double *x) { return x[1] + std::fdim(x[0], x[1]) + tail(x[0] - x[1]); }

// The two kinks lie in different loops.
static volatile int count = 2;
static double apart(const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++)
    if (x[i] > 0) sum += x[i];
  for (int i = 0; i < count; i++) sum += tail(x[i]);
  return sum;
}

static double upwind(const double *x) { return (x[0] > 0 ? x[0] * x[1] : 0) + (x[0] < 0 ? x[0] * x[1] : 0); }
static double odd_by_test(const double *x) { return (x[0] < 0 ? -1 : 1) * -std::expm1(-std::abs(x[0])); }
static double odd_by_other_test(const double *x) { return (x[0] > 0 ? 1 : -1) * -std::expm1(-std::abs(x[0])); }
static double odd_by_bit(const double *x) { return (std::signbit(x[0]) ? -1 : 1) * std::atan(std::abs(x[0])); }
static double odd_by_unit(const double *x) { return std::copysign(1, x[0]) * std::atan(std::abs(x[0])); }
static double three_ways(const double *x) { return x[0] > 0 ? std::sin(x[0]) : x[0] < 0 ? -std::sin(-x[0]) : 0; }

#define FUNCTIONS(F) \
  F(by_max) F(by_max_swapped) F(by_min) F(by_negative) F(by_choice) F(scaled) F(of_two) F(by_difference) F(apart) F(upwind) \
  F(odd_by_test) F(odd_by_other_test) F(odd_by_bit) F(odd_by_unit) F(three_ways)
FUNCTIONS(REQUESTS)

int main() {
  for (double zero : {0.0, -0.0}) {
    CHECK(by_max, 1, AT(zero));
    CHECK(by_max_swapped, 1, AT(zero));
    CHECK(by_min, 1, AT(zero));
    CHECK(by_negative, 1, AT(zero));
    CHECK(by_choice, 1, AT(zero));
    CHECK(scaled, 2, AT(zero, 3));
    CHECK(apart, 2, AT(zero, 1));
    CHECK(upwind, 2, AT(zero, 3));
    CHECK(odd_by_test, 1, AT(zero), GRADIENT(1));
    CHECK(odd_by_other_test, 1, AT(zero), GRADIENT(1));
    CHECK(odd_by_bit, 1, AT(zero));
    CHECK(odd_by_unit, 1, AT(zero));
    CHECK(three_ways, 1, AT(zero));
  }
  CHECK(of_two, 2, AT(2, 2));
  CHECK(by_difference, 2, AT(2, 2));
  return failures != 0;
}
