/* The price of an Asian call by Monte Carlo, over paths with stochastic volatility and given normal draws. */
#include "bench.h"

enum { SPOT, RATE, VARIANCE, PULL, LEVEL, NOISE, STRIKE, PARAMETERS };

struct input { int paths, steps; double *draws; };

static double asian(const double *p, const double *draws, int paths, int steps) {
  double rate = p[RATE], dt = 1.0 / steps, sum = 0;
  for (int path = 0; path < paths; path++) {
    const double *z = draws + 2L * path * steps;
    double price = p[SPOT], variance = p[VARIANCE], average = 0;
    for (int t = 0; t < steps; t++) {
      double spread = sqrt(variance * dt);
      price *= exp((rate - 0.5 * variance) * dt + spread * z[2 * t]);
      variance = fabs(variance + p[PULL] * (p[LEVEL] - variance) * dt + p[NOISE] * spread * z[2 * t + 1]);
      average += price * dt;
    }
    if (average > p[STRIKE]) sum += average - p[STRIKE];
  }
  return exp(-rate) * sum / paths;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(asian, WRT(x, dx), CONST(in->draws), CONST(in->paths), CONST(in->steps));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int paths = 4000 * scale, steps = 64;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){paths, steps, NEW(double, 2 * paths * steps)};
  for (int i = 0; i < 2 * paths * steps; i++) in->draws[i] = normal();
  const double start[PARAMETERS] = {100, 0.03, 0.09, 2, 0.09, 0.1, 95};
  *nx = PARAMETERS;
  *x = memcpy(NEW(double, *nx), start, sizeof start);
  return in;
}

/* A path is reversed as soon as it ends, if it pays. */
double by_hand(const struct input *in, const double *restrict p, double *restrict dp) {
  int steps = in->steps;
  double rate = p[RATE], dt = 1.0 / steps, sum = 0, weight = exp(-rate) / in->paths, d[PARAMETERS] = {0};
  struct { double price, variance, spread, growth, moved; } *history = malloc(steps * sizeof *history);
  for (int path = 0; path < in->paths; path++) {
    const double *z = in->draws + 2L * path * steps;
    double price = p[SPOT], variance = p[VARIANCE], average = 0;
    for (int t = 0; t < steps; t++) {
      double spread = sqrt(variance * dt), growth = exp((rate - 0.5 * variance) * dt + spread * z[2 * t]);
      double moved = variance + p[PULL] * (p[LEVEL] - variance) * dt + p[NOISE] * spread * z[2 * t + 1];
      price *= growth;
      history[t].price = price, history[t].variance = variance, history[t].spread = spread;
      history[t].growth = growth, history[t].moved = moved;
      variance = fabs(moved);
      average += price * dt;
    }
    if (average <= p[STRIKE]) continue;
    sum += average - p[STRIKE];
    double dprice = 0, dvariance = 0;
    for (int t = steps - 1; t >= 0; t--) {
      ADJOINT
      double dmoved = history[t].moved < 0 ? -dvariance : dvariance, dlog = (dprice += dt) * history[t].price;
      double dspread = dlog * z[2 * t] + dmoved * p[NOISE] * z[2 * t + 1];
      d[RATE] += dlog * dt, d[NOISE] += dmoved * history[t].spread * z[2 * t + 1];
      d[PULL] += dmoved * (p[LEVEL] - history[t].variance) * dt, d[LEVEL] += dmoved * p[PULL] * dt;
      dvariance = dmoved * (1 - p[PULL] * dt) + 0.5 * dt * (dspread / history[t].spread - dlog);
      dprice *= history[t].growth;
    }
    d[SPOT] += dprice, d[VARIANCE] += dvariance, d[STRIKE] -= 1;
  }
  d[RATE] -= sum;
  for (int i = 0; i < PARAMETERS; i++) dp[i] += weight * d[i];
  free(history);
  return exp(-rate) * sum / in->paths;
}
#endif
