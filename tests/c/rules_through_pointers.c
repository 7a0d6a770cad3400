// Rules hold for calls through a pointer, for a function of floats with an integer parameter, and for recursion.
#include "case.h"

static double staircase(double x) { return floor(x); }
static double unit(double x) { return (void)x, 1; }
AD_PARTIAL(staircase, 0, unit);

static double frozen(double x) { return x * x; }
AD_INACTIVE(frozen);

static float power(int n, float x) { return n ? x * power(n - 1, x) : 1; }
static float power_slope(int n, float x) { return 10 * n * power(n - 1, x); }
AD_PARTIAL(power, 1, power_slope);

static int calls;
static double counted(double a, double b) { return calls++, a * b; }
static double counted_by_a(double a, double b) { return (void)a, b; }
AD_PARTIAL(counted, 0, counted_by_a);

double (*table[])(double) = {staircase, frozen, exp};

static double f(const double *x) {
  double sum = power(3, x[1]);
  for (int i = 0; i < 3; i++) sum += table[i](x[i]);
  calls = 0;
  sum += counted(x[0], 5);
  return sum * calls;
}
CASE(3, AT(1.5, 2, 0), GRADIENT(6, 120, 1))
