/* The mean discount factor over Monte Carlo paths of a curve of n forward rates, which each path updates in place. */
#include "bench.h"

struct input { int n, paths; double *draws; };

static const double TENOR = 0.25;

static double rates(const double *curve, const double *volatility, const double *draws, int n, int paths) {
  double *rate = NEW(double, n), sum = 0;
  for (int path = 0; path < paths; path++) {
    memcpy(rate, curve, n * sizeof *rate);
    for (int t = 0; t < n - 1; t++) {
      double shock = 0.5 * draws[path * n + t], drift = 0;
      for (int i = t + 1; i < n; i++) {
        double v = volatility[i - t - 1];
        drift += TENOR * v * rate[i] / (1 + TENOR * rate[i]);
        rate[i] *= 1 + v * (TENOR * drift + shock);
      }
    }
    double discount = 1;
    for (int i = 0; i < n; i++) discount /= 1 + TENOR * rate[i];
    sum += discount;
  }
  free(rate);
  return sum / paths;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(rates, WRT(x, dx), WRT(x + in->n, dx + in->n), CONST(in->draws), CONST(in->n), CONST(in->paths));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int n = 40, paths = 2000 * scale;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){n, paths, NEW(double, paths * n)};
  for (int i = 0; i < paths * n; i++) in->draws[i] = normal();
  *nx = 2 * n;
  *x = NEW(double, *nx);
  fill(*x, n, 0.03, 0.06);
  fill(*x + n, n, 0.1, 0.2);
  return in;
}

double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int n = in->n;
  const double *volatility = x + n;
  double *history = NEW(double, n * n), *drifts = NEW(double, n * n), *rate = NEW(double, n), *drate = NEW(double, n);
  double sum = 0;
  for (int path = 0; path < in->paths; path++) {
    memcpy(rate, x, n * sizeof *rate);
    for (int t = 0; t < n - 1; t++) {
      double shock = 0.5 * in->draws[path * n + t], drift = 0;
      for (int i = t + 1; i < n; i++) {
        double v = volatility[i - t - 1];
        history[t * n + i] = rate[i];
        drifts[t * n + i] = drift += TENOR * v * rate[i] / (1 + TENOR * rate[i]);
        rate[i] *= 1 + v * (TENOR * drift + shock);
      }
    }
    double discount = 1;
    for (int i = 0; i < n; i++) discount /= 1 + TENOR * rate[i];
    sum += discount;
    for (int i = 0; i < n; i++) drate[i] = -TENOR * discount / in->paths / (1 + TENOR * rate[i]);
    for (int t = n - 2; t >= 0; t--) {
      ADJOINT
      double shock = 0.5 * in->draws[path * n + t], ddrift = 0;
      for (int i = n - 1; i > t; i--) {
        double v = volatility[i - t - 1], old = history[t * n + i], pace = TENOR * drifts[t * n + i] + shock;
        double dfactor = drate[i] * old, inverse = 1 / (1 + TENOR * old);
        ddrift += dfactor * v * TENOR;
        dx[n + i - t - 1] += dfactor * pace + ddrift * TENOR * old * inverse;
        drate[i] = drate[i] * (1 + v * pace) + ddrift * TENOR * v * inverse * inverse;
      }
    }
    for (int i = 0; i < n; i++) dx[i] += drate[i];
  }
  free(history), free(drifts), free(rate), free(drate);
  return sum / in->paths;
}
#endif
