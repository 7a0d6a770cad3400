// Rules nest: an outer request differentiates the bodies of the rules, and meets the rule again inside them.
#include "solve.h"

static double *work;
static double g(const double *x) {
  double a[4] = {3 + x[0], x[1] * x[2], sin(x[0]), 4}, y[2] = {x[1], x[2]};
  for (int k = 0; k < 2; k++) solve(2, a, y, y), a[3] += y[0];
  solve(2, a, y, work);
  return work[0] * work[1] * 100;
}

static double of_forward(const double *x) {
  double v[3] = {1, x[0], -2};
  return __ad_forward(g, AD_WRT(x, v));
}

static double of_reverse(const double *x) {
  double dx[3] = {0};
  return __ad_reverse(g, AD_WRT(x, dx)) + dx[0] * dx[1] + dx[2];
}

REQUESTS(of_forward) REQUESTS(of_reverse)

int main(void) {
  work = malloc(2 * sizeof *work);
  CHECK(of_forward, 3, AT(0.5, 0.7, -0.4));
  CHECK(of_reverse, 3, AT(0.5, 0.7, -0.4));
  return failures != 0;
}
