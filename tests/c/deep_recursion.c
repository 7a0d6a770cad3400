// Recursion 20,000 calls deep keeps a local array in each frame, and a tail call goes ten times as deep.
#include "case.h"

static double descend(const double *from, int depth) {
  double here[2] = {from[0] + 1e-5 * from[1], from[1] - 1e-5 * sin(from[0])};
  return depth ? descend(here, depth - 1) + 1e-5 * here[0] : here[0] * here[1];
}

static double tail(double value, double rate, int count) {
  if (count == 0) return value;
  __attribute__((musttail)) return tail(value + 1e-6 * rate * value, rate, count - 1);
}

static double f(const double *x) { return descend(x, 20000) + tail(x[0], x[1], 200000); }
CASE(2, AT(0.7, 0.4), TOLERANCE(1e-8))
