// The arithmetic of dual.hpp.
#include "dual.hpp"

int level = 1;
static struct { double largest_part, closest_comparison; bool used_single, is_in_other_units; } seen;

void begin_trial() { seen = {1, 1, false, false}; }
void enter_units() { seen.is_in_other_units = true; }
void leave_units() { seen.is_in_other_units = false; }
void note_part(double part) {
  if (seen.is_in_other_units || __builtin_fabs(part) <= seen.largest_part) return;
  seen.largest_part = part == part ? __builtin_fabs(part) : 1e300;
}
void note_comparison(double distance) {
  if (distance < seen.closest_comparison) seen.closest_comparison = distance;
}
double tolerance_of_trial() {
  if (seen.largest_part > (seen.used_single ? 1e2 : 1e4)) return 0;
  double tolerance = seen.largest_part * (seen.used_single ? 1e-5 : 1e-10);
  return seen.closest_comparison < tolerance ? 0 : tolerance;
}

// The others belong to requests that are not running.
static int parts_in_use() { return 2 * level; }

static real noted(real x) {
  for (int k = 0; k < parts_in_use(); k++) note_part(x.part[k]);
  return x;
}

real::real(double value) : part{value} {}
single::single(real value) : real(value) {
  part[0] = (float)part[0];
  seen.used_single = true;
}

real operator+(real x, real y) {
  for (int k = 0; k < PARTS; k++) x.part[k] += y.part[k];
  return noted(x);
}

real operator*(real x, real y) {
  real product = 0;
  for (int j = 0; j < parts_in_use(); j++)
    for (int k = 0; k < parts_in_use() && x.part[j] != 0; k++)
      if (!(j & k)) product.part[j | k] += x.part[j] * y.part[k];
  return noted(product);
}

// The Taylor series of a function with these derivatives at x, which ends because infinitesimals square to 0.
static real series(real x, double value, double first, double second, double third) {
  static_assert(LEVELS == 3);
  x.part[0] = 0;
  return value + x * (first + x * (second / 2 + x * (third / 6)));
}

// A recurrence without derivatives can magnify the last bit, and `seen` would not show it.
static real rounded_as_in_c(real x, double value) {
  x.part[0] = value;
  return x;
}

static real divided(real x, double divisor) {
  for (double &part : x.part) part /= divisor;
  return x;
}

// A series about 1 takes no power of a very large or very small value.
static real relative(real x) { return divided(x, x.part[0]); }

real operator-(real x) { return -1 * x; }
real operator-(real x, real y) { return x + -y; }
real operator/(real x, real y) { return noted(divided(x, y.part[0])) * series(relative(y), 1, -1, 2, -6); }
void operator+=(real &x, real y) { x = x + y; }
void operator-=(real &x, real y) { x = x - y; }
void operator*=(real &x, real y) { x = x * y; }
void operator/=(real &x, real y) { x = x / y; }

bool operator<(real x, real y) {
  bool is_copy = true;
  for (int k = 0; k < PARTS; k++) is_copy &= x.part[k] == y.part[k];
  if (!is_copy) note_comparison(__builtin_fabs(x.part[0] - y.part[0]));
  return x.part[0] < y.part[0];
}
bool operator>(real x, real y) { return y < x; }

real sin(real x) {
  double s = __builtin_sin(x.part[0]), c = __builtin_cos(x.part[0]);
  return series(x, s, c, -s, -c);
}
real cos(real x) {
  double s = __builtin_sin(x.part[0]), c = __builtin_cos(x.part[0]);
  return series(x, c, -s, -c, s);
}
real tanh(real x) {
  double t = __builtin_tanh(x.part[0]), d = 1 - t * t;
  return series(x, t, d, -2 * t * d, d * (6 * t * t - 2));
}
real atan(real x) {
  double v = x.part[0], r = 1 / (1 + v * v);
  return series(x, __builtin_atan(v), r, -2 * v * r * r, (6 * v * v - 2) * r * r * r);
}
real exp(real x) {
  double e = __builtin_exp(x.part[0]);
  return series(x, e, e, e, e);
}
real log(real x) { return series(relative(x), __builtin_log(x.part[0]), 1, -1, 2); }
real pow(real x, real y) { return rounded_as_in_c(exp(y * log(x)), __builtin_pow(x.part[0], y.part[0])); }
real sqrt(real x) { return __builtin_sqrt(x.part[0]) * series(relative(x), 1, 0.5, -0.25, 0.375); }
real fabs(real x) { return x < 0 ? -x : x; }
real fmax(real x, real y) { return x < y ? y : x; }
real fmin(real x, real y) { return x < y ? x : y; }
real floor(real x) {
  double nearest = __builtin_round(x.part[0]);
  return x < nearest ? nearest - 1 : nearest;
}
real ad_stop(real x) { return x.part[0]; }

real with_slope(real value, real slope) {
  for (int k = 0; k < level; k++) value.part[level + k] = slope.part[k];
  return value;
}
real value_of(real x) { return with_slope(x, 0); }
real slope_of(real x) {
  for (int k = 0; k < level; k++) x.part[k] = x.part[level + k];
  return value_of(x);
}
