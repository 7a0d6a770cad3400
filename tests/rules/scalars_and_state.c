// Reals by value, a returned real, saved state, integer arrays, an update in place and a shadow that may be null.
#include "case.h"

// y[order[i]] *= exp(scale * x[i]). Returns the sum of the factors.
static double stretch(int n, double scale, const double *x, const int *order, double *y, double *factors) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += factors[i] = exp(scale * x[i]), y[order[i]] *= factors[i];
  return sum;
}

static double stretch_forward(int n, double scale, double dscale, const double *x, const double *dx, const int *order,
                              double *y, double *dy, double *factors, double *dsum) {
  double sum = stretch(n, scale, x, order, y, factors);
  *dsum = 0;
  for (int i = 0; i < n; i++) {
    double rate = dscale * x[i] + (dx ? scale * dx[i] : 0);
    dy[order[i]] = dy[order[i]] * factors[i] + y[order[i]] * rate, *dsum += factors[i] * rate;
  }
  return sum;
}

static int constant_calls;
static void stretch_reverse(int n, double scale, double *dscale, const double *x, double *dx, const int *order,
                            const double *y, double *dy, const double *factors, double sum, double dsum) {
  (void)sum;
  constant_calls += !dx;
  for (int i = 0; i < n; i++) {
    double rate = (dsum + dy[order[i]] * y[order[i]]) * factors[i];
    dy[order[i]] *= factors[i], *dscale += rate * x[i];
    if (dx) dx[i] += rate * scale;
  }
}

static double stretched(int n, double scale, const double *x, const int *order, double *y) {
  return ad_apply(stretch, stretch_forward, stretch_reverse, n, scale, AD_IN_OPTIONAL(x, n), AD_IN(order, n),
                  AD_INOUT(y, n), AD_SAVED(double, n));
}

static double f(const double *x) {
  static const double fixed[2] = {0.25, -0.5};
  double y[2] = {x[0], x[1] * x[2]}, total = 0;
  int order[2] = {0, 1};
  for (int k = 0; k < 3; k++) {
    total += stretched(2, x[2] * y[0], x, order, y);
    order[0] ^= 1, order[1] ^= 1;
  }
  return total * stretched(2, x[0], fixed, order, y) + y[0] * y[1] + stretched(0, 1, NULL, NULL, NULL);
}

// The state depends on the inputs, which a second derivative must see.
static double second(const double *x) {
  double dx[3] = {0}, v[3] = {1, 2, x[1]};
  return __ad_reverse(f, AD_WRT(x, dx)) + dx[0] * dx[2] + __ad_forward(f, AD_WRT(x, v));
}

REQUESTS(f) REQUESTS(second)

int main(void) {
  CHECK(f, 3, AT(0.5, 0.7, -0.4));
  EXPECT(constant_calls, 2);
  CHECK(second, 3, AT(0.5, 0.7, -0.4));
  return failures != 0;
}
