// A particle's distance from itself is 0 wherever the particle is, however the program comes by it.
#include "case.h"

#include <numeric>
#include <vector>

static volatile int given_count = 3, given_axes = 2;
static const double BOX = 7;

template <class Distance> static double energy(Distance squared_distance) {
  double sum = 0;
  for (int i = 0, count = given_count, axes = given_axes; i < count; i++)
    for (int j = 0; j < count; j++) {
      double squared = squared_distance(i * axes, j * axes, axes);
      if (squared < 1e-12) continue;
      sum += 1 / sqrt(squared);
    }
  return sum;
}

NOINLINE static void subtract(const double *a, const double *b, double *difference, int axes) {
  for (int k = 0; k < axes; k++) difference[k] = a[k] - b[k];
}

static double in_array(const double *x) {
  return energy([=](int i, int j, int axes) {
    double apart[3];
    subtract(x + i, x + j, apart, axes);
    return std::inner_product(apart, apart + axes, apart, 0.0);
  });
}

static double on_heap(const double *x) {
  std::vector<double> moved(x, x + 6);
  for (double &it : moved) it += 0.1 * sin(it);
  return energy([&](int i, int j, int axes) {
    std::vector<double> apart(axes);
    for (int k = 0; k < axes; k++) apart[k] = moved[i + k] - moved[j + k];
    std::vector<double> copy = apart;
    return std::inner_product(copy.begin(), copy.end(), copy.begin(), 0.0);
  });
}

static double nearest_image(const double *x) {
  return energy([=](int i, int j, int axes) {
    double squared = 0;
    for (int k = 0; k < axes; k++) {
      double apart = x[i + k] - x[j + k];
      apart -= BOX * round(apart / BOX);
      squared += apart * apart;
    }
    return squared;
  });
}

// The first particle is read once for all its pairs.
static double read_once(const double *x) {
  double sum = 0, apart[3];
  for (int i = 0, count = given_count, axes = given_axes; i < count; i++) {
    double first = x[2 * i], second = x[2 * i + 1], squared;
    for (int j = 0; j < count; j++) {
      apart[0] = first - x[2 * j], apart[1] = second - x[2 * j + 1];
      if ((squared = std::inner_product(apart, apart + axes, apart, 0.0)) > 0) sum += 1 / squared;
    }
  }
  return sum;
}

// Here the two reads of one place give equal values with different slopes.
static double overwritten(const double *x) {
  double cells[3] = {x[0], x[0], x[0]}, change[3] = {};
  for (int i = 0; i < given_count; i++) {
    double before = cells[i];
    cells[given_count - 1 - i] = x[1];
    change[i] = cells[i] - before;
  }
  double middle = change[given_count - 2];
  return middle != 0 ? sin(middle) : 0;
}

// One array is given twice, and marked once.
NOINLINE static double against(const double *x, const double *target) {
  double apart[3];
  subtract(x, target, apart, given_axes);
  double first = apart[given_axes - 2];
  return first != 0 ? sin(first) : 0;
}

REQUESTS(in_array)
REQUESTS(on_heap)
REQUESTS(nearest_image)
REQUESTS(read_once)
REQUESTS(overwritten)
int main() {
  CHECK(in_array, 6, AT(0, 0, 1, 0, 0.5, 2));
  CHECK(on_heap, 6, AT(0, 0, 1, 0, 0.5, 2));
  CHECK(nearest_image, 6, AT(0, 0, 6, 0, 0.5, 2));
  CHECK(read_once, 6, AT(0, 0, 1, 0, 0.5, 2));
  CHECK(overwritten, 2, AT(1, 1));
  double x[2] = {1, 2}, gradient[2] = {};
  __ad_reverse(against, AD_WRT(x, gradient), x);
  EXPECT(gradient[0], 1);
  return failures != 0;
}
