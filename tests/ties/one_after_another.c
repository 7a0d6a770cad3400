// Ties and kinks whose results go into others, and pieces that meet exactly.
// opt: -O0 -O2
#include "case.h"

static double scaled_norm(const double *x) {
  double scale = fmax(fabs(x[0]), fabs(x[1])), squares = 0;
  if (scale > 0)
    for (int i = 0; i < 2; i++) squares += (x[i] / scale) * (x[i] / scale);
  return scale * sqrt(squares);
}

static double by_signs(const double *x) {
  double above = 0, below = 0;
  for (int i = 0; i < 2; i++) above = x[i] > 0 ? above + x[i] : above;
  for (int i = 0; i < 2; i++) below = x[i] < 0 ? below + x[i] : below;
  return above + below;
}

static double until(double end) {
  double y = 0;
  for (double t = 0, step; t < end; t += step) step = fmin(0.25, end - t), y += 2 * step;
  return y;
}

static double between_knots(double x) {
  static const double heights[] = {0, 4, 8};
  int knot = x;
  double fraction = x - knot;
  return fraction > 0 ? heights[knot] + fraction * (heights[knot + 1] - heights[knot]) : heights[knot];
}

// Neither of these is at a tie.
static double wrapped(double x) {
  double turn = x - floor(x), angle = fmod(x, 1);
  return sin(2 * M_PI * (turn <= 0 ? turn + 1 : turn)) - sin(2 * M_PI * (angle <= 0 ? angle + 1 : angle));
}

static double between_other_knots(double x) {
  static const double heights[] = {0, 8, 16};
  int below = floor(x), above = ceil(x);
  if (above == below) above++;
  return heights[below] + (x - below) * (heights[above] - heights[below]);
}

static double f(const double *x) {
  double at_zero = (scaled_norm(x) != 0 ? x[0] + x[1] : 0) + 2 * by_signs(x);
  return at_zero + until(x[2]) + between_knots(x[2]) + wrapped(x[2]) + between_other_knots(x[2]);
}
CASE(3, AT(0, 0, 1), GRADIENT(3, 3, 14))
