// Each function raises no exception and leaves errno alone, and its derivative is finite. So its requests must run
// with traps on, and leave no flag. The function's own exceptions must still show.
#include "case.h"
#include <errno.h>
#include <fenv.h>

enum { SERIOUS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, N = 64 };
static volatile double zero = 0;
static volatile int count = N;
static double depth[N];
static float filled[N];

static double poles(const double *x) {
  double at = x[0] * zero;
  return x[1] + sqrt(at) + cbrt(at) + pow(at, 0.3) + pow(at, x[1]) + asin(1 + at) + acosh(1 + at) + hypot(at, at) +
         zero * atan2(at, at) + atan(at) + __builtin_powi(at, (int)zero);
}
static double tails(const double *x) {
  return x[1] + tanh(900 * x[0]) + erf(1e200 * x[0]) + expm1(-900 * x[0]) + atan(1e200 * x[0]) + j1(1e-200 * x[0]);
}
static double whole_power_of_negative(const double *x) { return pow(-x[0], 3 + x[1] * zero); }
static double norm_at_rest(const double *x) {
  double u = x[0] * zero, v = x[1] * zero;
  return x[1] + u * sqrt(u * u + v * v) + x[0] * u * v;
}
static double dry_cells(const double *x) {
  double sum = 0;
  for (int i = 0, n = count; i < n; i++) {
    double h = depth[i] * x[0], e = exp(-x[1] * h);
    if (h > 0) e += x[1] / h + log(h) + sqrt(h);
    sum += e;
  }
  return sum;
}
static double protected_invariants(const double *x) {
  double sum = 0, scale = zero;
  for (int i = 0, n = count; i < n; i++) {
    sum += x[1];
    if (scale > 0 && i % 2) sum += x[0] * i / scale + log(x[1] * i * scale);
  }
  return sum;
}
static NOINLINE void roots(const double *x, double *s, int n) {
  for (int i = 0; i < n; i++) s[i] = sqrt(x[0] * fmax(depth[i], 0));
}
static double roots_in_memory(const double *x) {
  double s[N], sum = 0;
  roots(x, s, count);
  for (int i = count - 1; i >= 0; i--) sum += s[i] * x[1];
  return sum;
}
static double slope_of_masked_root(const double *x) {
  double direction[2] = {1, 1};
  return x[0] * __ad_forward(norm_at_rest, AD_WRT(x, direction));
}
#ifndef __OPTIMIZE__
// The optimiser may square a fill value in the function itself.
static double fill_values(const double *x) {
  float sum = 0, gain = x[0];
  for (int i = 0, n = count; i < n; i++) {
    float t = filled[i];
    if (t < 1e30f) sum += gain * t * t;
  }
  return sum;
}
REQUESTS(fill_values)
#endif

static double divides_by_zero(const double *x) {
  double sum = 0;
  for (int i = 0, n = count; i < n; i++) sum += atan(x[0] / (zero + i));
  return sum + (log(zero) < 0);
}

REQUESTS(poles)
REQUESTS(tails)
REQUESTS(whole_power_of_negative)
REQUESTS(norm_at_rest)
REQUESTS(dry_cells)
REQUESTS(protected_invariants)
REQUESTS(roots_in_memory)
REQUESTS(slope_of_masked_root)
REQUESTS(divides_by_zero)

#define QUIETLY(f, ...)                                     \
  feclearexcept(FE_ALL_EXCEPT), errno = 0;                  \
  CHECK(f, 2, AT(0.75, 1.5), __VA_ARGS__);                  \
  expect(#f, "flags", fetestexcept(SERIOUS), 0, 0);         \
  expect(#f, "errno", errno, 0, 0)

int main(void) {
  for (int i = 0; i < N; i++) depth[i] = i % 3 - 1, filled[i] = i % 4 ? 1e36f : 2;
  for (int traps = 0; traps < 2 && !failures; traps++) {
    if (traps && feenableexcept(SERIOUS) < 0) break; // Most ARM processors have no traps.
    QUIETLY(poles, GRADIENT(0, 1));
    QUIETLY(tails, GRADIENT(0, 1));
    QUIETLY(whole_power_of_negative, GRADIENT(-3 * 0.75 * 0.75, 0));
    QUIETLY(norm_at_rest, GRADIENT(0, 1));
    QUIETLY(dry_cells);
    QUIETLY(protected_invariants);
    QUIETLY(roots_in_memory);
    QUIETLY(slope_of_masked_root, GRADIENT(1, 0));
#ifndef __OPTIMIZE__
    QUIETLY(fill_values, GRADIENT(N, 0));
#endif
    EXPECT(fegetexcept(), traps ? SERIOUS : 0);
  }

  fedisableexcept(SERIOUS), feclearexcept(FE_ALL_EXCEPT), errno = 0;
  double x[2] = {1, 1}, gradient[2] = {0};
  volatile double value = divides_by_zero_reverse(x, gradient);
  EXPECT(fetestexcept(FE_DIVBYZERO), FE_DIVBYZERO);
  EXPECT(errno, ERANGE);
  return failures != 0;
}
