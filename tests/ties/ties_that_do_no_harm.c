// Each function compares an active value for equality, and the side that is taken has the true slopes.
// None of them may stop the program.
#include "case.h"

static volatile int count = 3;

// A particle is its own neighbour at every point, not only at this one.
static double pairs(const double *x) {
  double energy = 0;
  for (int i = 0; i < count; i++)
    for (int j = 0; j < count; j++) {
      double squared = (x[i] - x[j]) * (x[i] - x[j]);
      if (squared == 0) continue;
      energy += 1 / squared;
    }
  return energy;
}

// The iteration ends when it no longer moves.
static double root(const double *x) {
  double now = 1, before = 0;
  for (int step = 0; step < 50 && now != before; step++) before = now, now = 0.5 * (now + x[0] / now);
  return now;
}

// Some entries of an active array are the constant 0.
static double padded(const double *x) {
  double cells[4] = {0}, sum = 0;
  cells[count - 2] = x[0];
  for (int i = 0; i <= count; i++)
    if (cells[i] != 0) sum += 1 / cells[i];
  return sum;
}

// The tested value was clamped, and stays 0 all around this point.
static double clamped(const double *x) {
  double depth = x[0] < 0 ? 0 : x[0];
  return x[1] * x[1] + (depth == 0 ? 0 : x[1] / depth);
}

// The result does not depend on the branch.
static double diagnostic;
static double logged(const double *x) {
  diagnostic = x[0] == 0 ? 0 : 1 / x[0];
  return 3 * x[0];
}

REQUESTS(pairs)
REQUESTS(root)
REQUESTS(padded)
REQUESTS(clamped)
REQUESTS(logged)
int main(void) {
  CHECK(pairs, 3, AT(0, 1, 3));
  CHECK(root, 1, AT(2));
  CHECK(padded, 1, AT(2));
  CHECK(clamped, 2, AT(-1, 2));
  CHECK(logged, 1, AT(0));
  return failures != 0;
}
