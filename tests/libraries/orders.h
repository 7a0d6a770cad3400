// Checks a function's first derivatives against differences of its values, and its second against those of its first.
#pragma once
#include "../case.h"

#include <initializer_list>

enum Side { BOTH = 0, ABOVE = 1, BELOW = -1 };

// Differences on one side, for a point at the end of a domain or on a cut.
static double one_sided(double (*f)(const double *), const double *x, int n, int i, Side side) {
  enum { LEVELS = 6 };
  double moved[MAX_INPUTS] = {0}, d[LEVELS], h = int(side) / 32.0;
  memcpy(moved, x, n * sizeof *x);
  for (int k = 0; k < LEVELS; k++, h /= 2) moved[i] = x[i] + h, d[k] = (f(moved) - f(x)) / h;
  for (int order = 1; order < LEVELS; order++)
    for (int k = LEVELS - 1; k >= order; k--) d[k] += (d[k] - d[k - 1]) / ((1 << order) - 1);
  return d[LEVELS - 1];
}

template <double f(const double *)> struct Orders {
  static double reverse(const double *x, double *dx) { return __ad_reverse(f, AD_WRT(x, dx)); }
  static double forward(const double *x, double *v) { return __ad_forward(f, AD_WRT(x, v)); }
  static double along_mix(const double *x) {
    double v[MAX_INPUTS] = {1, 0.5, -0.75, 0.25, 1.5, -0.5, 0.125, 2};
    return forward(x, v);
  }
  static double second_reverse(const double *x, double *dx) { return __ad_reverse(along_mix, AD_WRT(x, dx)); }
  static double second_forward(const double *x, double *v) { return __ad_forward(along_mix, AD_WRT(x, v)); }

  static void check(const char *name, std::initializer_list<double> point, Side side = BOTH, int orders = 2) {
    case_spec s = {int(point.size()), {}, 1, {}, side ? 1e-7 : 1e-8};
    memcpy(s.at, point.begin(), s.n * sizeof(double));
    double seeds[MAX_INPUTS] = {0}, value = f(s.at), in_request = reverse(s.at, seeds);
    expect(name, "the value to the last bit", in_request, value, 0);
    for (int order = 1; order <= orders; order++) {
      auto lower = order == 1 ? f : along_mix;
      for (int i = 0; i < s.n; i++)
        s.gradient[i] = side ? one_sided(lower, s.at, s.n, i, side) : slope(lower, s.at, s.n, i);
      char what[120];
      snprintf(what, sizeof what, "%s, order %d at (%g, %g, %g)", name, order, s.at[0], s.at[1], s.at[2]);
      case_check(what, lower, order == 1 ? reverse : second_reverse, order == 1 ? forward : second_forward, s);
    }
  }
};
#define TWO_ORDERS(f, ...) Orders<f>::check(#f, __VA_ARGS__)
