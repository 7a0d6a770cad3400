// Trying the general side leaves no trace: not in values, errno, exceptions, output or counts, whatever it would do.
#include "case.h"
#include <errno.h>
#include <fenv.h>

static volatile int count = 2;
static const double *volatile absent, *volatile wild = (const double *)0x7000000000;
static int general_calls, special_calls;

static double skips_nan(const double *x) {
  double data[] = {NAN, 2}, weight[] = {0, x[0]}, sum = 0;
  for (int i = 0; i < count; i++)
    if (weight[i] != 0) sum += weight[i] * data[i];
  return sum;
}

#define WITH_CONSTANT_ZERO(name, statement)    \
  static double name(const double *x) {        \
    double weight[] = {0, x[0]}, sum = x[0];   \
    const double *pointer = absent, *far = wild; \
    double w = weight[count - 2];              \
    if (w != 0) statement;                     \
    return (void)pointer, (void)far, sum;      \
  }                                            \
  REQUESTS(name)

WITH_CONSTANT_ZERO(skips_null, sum += w * *pointer)
WITH_CONSTANT_ZERO(skips_unmapped, sum += log(w) * *far)
WITH_CONSTANT_ZERO(skips_logarithm, sum += w * log(w))
WITH_CONSTANT_ZERO(skips_division, sum += 7 / (int)w)
WITH_CONSTANT_ZERO(skips_endless_loop, while (w < 1) (w *= 2, sum *= 0.5))
WITH_CONSTANT_ZERO(skips_exit, sum += (puts("seen"), exit(1), w))

// The two sides agree at y = 0 by chance, and the switch does not move.
static double switched(const double *x) {
  double options[] = {0, x[0]};
  return x[1] + (options[count - 2] == 0 ? 0 : x[0]);
}

// The general side rounds otherwise.
static double exact(double x) { return x == 3 ? 1000 : exp(x * log(10)); }

static double counted(double x) {
  if (x == 1) return special_calls++, 3;
  return general_calls++, pow(3, x);
}

static long operations;
static double tallied(const double *x) {
  double y[] = {x[1], x[2], 1};
  if (x[0] != 0) {
    for (int i = 0, n = count; i < n; i++) y[i] += x[0] * y[i + 1];
    operations += 4;
  }
  return y[0] * y[1];
}

static double signed_zero(double y, double x) { return x != 0 ? y + x : y; }

REQUESTS(skips_nan)
REQUESTS(switched)
REQUESTS(tallied)
int main(void) {
  CHECK(skips_nan, 1, AT(3));
  CHECK(switched, 2, AT(0, 1));
  double at[] = {0, 2, 3}, gradient[3] = {0};
  tallied_reverse(at, gradient);
  EXPECT(gradient[0], 11), EXPECT(operations, 0);
  errno = 0, feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  CHECK(skips_null, 1, AT(3));
  CHECK(skips_unmapped, 1, AT(3));
  CHECK(skips_logarithm, 1, AT(3));
  CHECK(skips_division, 1, AT(3));
  CHECK(skips_endless_loop, 1, AT(3));
  CHECK(skips_exit, 1, AT(3));
  EXPECT(errno, 0);

  volatile double zero = 0, one = 1, three = 3;
  double slope = 0;
  EXPECT(__ad_reverse(exact, AD_WRT(three, &slope)) == 1000, 1);
  EXPECT(slope, 1000 * log(10));
  EXPECT(__ad_forward(counted, AD_WRT(one, 1.0)), 3 * log(3));
  EXPECT(10 * general_calls + special_calls, 1);
  slope = 0;
  EXPECT(!!signbit(__ad_reverse(signed_zero, -zero, AD_WRT(zero, &slope))), 1);
  EXPECT(slope, 1);
  return failures != 0;
}
