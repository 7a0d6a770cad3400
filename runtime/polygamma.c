/* The derivatives of lgamma, which libm lacks. */
#include <math.h>

/* For x > 0: steps up by psi(x + 1) = psi(x) + 1 / x until the asymptotic series is accurate. */
static long double positive(int order, long double x) {
  static const long double bernoulli[] = {1.L / 6,  -1.L / 30,     1.L / 42, -1.L / 30,
                                          5.L / 66, -691.L / 2730, 7.L / 6,  -3617.L / 510};
  long double factorial = 1, sum = 0;
  for (int i = 2; i <= order; i++) factorial *= i;
  for (; x < 20 + 2 * order; x++) sum += powl(x, -order - 1);
  long double power = powl(x, -order), weight = power;
  sum += (order ? power / order : -logl(x)) + power / (2 * x);
  for (int k = 1; k <= 8; k++) {
    weight *= (k == 1 ? 1.L : 2 * k + order - 2) * (2 * k + order - 1) / ((2 * k - 1) * 2 * k * x * x);
    sum += bernoulli[k - 1] * weight;
  }
  return (order % 2 ? factorial : -factorial) * sum;
}

__attribute__((const, noinline)) long double __adcc_polygammal(int order, long double x) {
  if (!(x <= 0)) return positive(order, x);
  /* The reflection formula's remainder has period 1, so it is taken at the fractional part. */
  long double sign = order % 2 ? -1 : 1, fraction = x - floorl(x);
  return sign * (positive(order, 1 - x) - positive(order, 1 - fraction)) + positive(order, fraction);
}

__attribute__((const, noinline)) double __adcc_polygamma(int order, double x) { return __adcc_polygammal(order, x); }
__attribute__((const, noinline)) float __adcc_polygammaf(int order, float x) { return __adcc_polygammal(order, x); }
