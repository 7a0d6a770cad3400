// The shortcut leaves a value in memory, and the general side takes it from a register. Both must see it move.
#include "case.h"

static volatile int count = 3, first = 0;

static double limit(const double *x) {
  double cells[3] = {0}, *y = cells + first, t = x[0];
  *y = sin(t + 1);
  if (t != 0) *y += expm1(t) * expm1(t) / t;
  return cells[first];
}

static double shortcut(const double *x) {
  double cells[3] = {0}, *y = cells + first, t = x[0], u = x[1];
  *y = t;
  if (t + u != 0) *y += (t + u) * cos(u);
  return cells[first];
}

static double carried(const double *x) {
  double cells[3] = {0}, *y = cells + first;
  *y = x[0];
  for (int i = 0, n = count; i < n; i++)
    if (*y != 0) *y = 2 * sin(*y) * sin(*y) / *y;
  return cells[first];
}

REQUESTS(limit)
REQUESTS(shortcut)
REQUESTS(carried)
int main(void) {
  CHECK(limit, 1, AT(0), GRADIENT(cos(1.0) + 1), TOLERANCE(1e-8));
  CHECK(shortcut, 2, AT(1, -1), GRADIENT(1 + cos(1.0), cos(1.0)), TOLERANCE(1e-8));
  CHECK(carried, 1, AT(0), GRADIENT(8), TOLERANCE(1e-7));
  return failures != 0;
}
