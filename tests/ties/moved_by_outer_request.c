// The inner gradient does not move what these shortcuts test, but the request around it does.
// opt: -O0 "-O2 --ad-no-inlining"
#include "case.h"

static volatile int count = 2;

static double skipped(double s, const double *w) {
  double t = w[0], h = sin(s);
  if (t != 0)
    for (int k = 0, n = count; k < n; k++) h += t * w[k] * s;
  return sin(h);
}

static double chosen(double s, double t) {
  double g = cos(s);
  return sin(s + (t == 0 ? g : g * exp(t)));
}

// Each request moves one of its ties.
static double both(double s, double t) { return (t == 0 ? 1 : exp(t)) * (s == 0.7 ? s : 0.7 * exp(s / 0.7 - 1)) * s; }

static double f(const double *x) {
  double slopes[3] = {0};
  __ad_reverse(skipped, AD_WRT(x[1], &slopes[0]), x);
  __ad_reverse(chosen, AD_WRT(x[1], &slopes[1]), x[0]);
  __ad_reverse(both, AD_WRT(x[1], &slopes[2]), x[0]);
  return slopes[0] + 2 * slopes[1] + 3 * slopes[2];
}

CASE(2, AT(0, 0.7))
