// Each function is smooth at the point, but its general formula is 0 / 0 there, or a 0 cuts its loop short.
#include "case.h"

static double sinc(const double *x) { return x[0] == 0 ? 1 : sin(x[0]) / x[0]; }
static double relative_exp(const double *x) { return fabs(x[0]) < 1e-12 ? x[1] : x[1] * expm1(x[0]) / x[0]; }
static double log_mean(const double *x) { return x[0] == x[1] ? x[0] : (x[0] - x[1]) / log(x[0] / x[1]); }

// The general formula has the right value, and a root of 0 takes its slope away.
static double wave(const double *x) { return x[0] == 0 ? 1 : x[0] > 0 ? cos(sqrt(x[0])) : cosh(sqrt(-x[0])); }
static double half_wave(const double *x) { return x[0] == 0 ? 1 : cos(sqrt(x[0])); }

// The tested square has the slope 0, and yet it moves.
NOINLINE static void rotate(const double *w, const double *p, double *turned) {
  double square = w[0] * w[0] + w[1] * w[1] + w[2] * w[2];
  if (square > 0) {
    double angle = sqrt(square), along = (w[0] * p[0] + w[1] * p[1] + w[2] * p[2]) * (1 - cos(angle)) / square;
    for (int i = 0; i < 3; i++)
      turned[i] = p[i] * cos(angle) + (w[(i + 1) % 3] * p[(i + 2) % 3] - w[(i + 2) % 3] * p[(i + 1) % 3]) * sin(angle) / angle + w[i] * along;
  } else {
    turned[0] = p[0], turned[1] = p[1], turned[2] = p[2];
  }
}
static double rotation(const double *x) {
  double turned[3];
  rotate(x, x + 3, turned);
  return turned[0] + 2 * turned[1] * turned[2];
}

// (1 + x)^a, whose terms end at a whole a.
static double binomial(const double *x) {
  double term = 1, sum = 1;
  for (int k = 0; k < 200 && fabs(term) > 1e-17; k++) term *= (x[0] - k) * x[1] / (k + 1), sum += term;
  return sum;
}

// The first guess is exact for a circle.
static double kepler(const double *x) {
  double anomaly = x[1], residual;
  while (fabs(residual = anomaly - x[0] * sin(anomaly) - x[1]) > 1e-15) anomaly -= residual / (1 - x[0] * cos(anomaly));
  return anomaly;
}

REQUESTS(sinc)
REQUESTS(relative_exp)
REQUESTS(log_mean)
REQUESTS(wave)
REQUESTS(half_wave)
REQUESTS(rotation)
REQUESTS(binomial)
REQUESTS(kepler)
int main(void) {
  CHECK(sinc, 1, AT(0));
  CHECK(relative_exp, 2, AT(0, 3));
  CHECK(log_mean, 2, AT(0.3, 0.3));
  CHECK(wave, 1, AT(0));
  CHECK(half_wave, 1, AT(0), GRADIENT(-0.5), TOLERANCE(1e-8));
  CHECK(rotation, 6, AT(0, 0, 0, 1, 2, 3));
  CHECK(binomial, 2, AT(2, 0.4));
  CHECK(binomial, 2, AT(0.5, 0));
  CHECK(kepler, 2, AT(0, 1));
  return failures != 0;
}
