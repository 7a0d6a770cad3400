// Prints the seconds that four derivatives take. `run` builds it with and without preaccumulation.
#include "../jacobians/timing.h"
#include <ad.h>
#include <stdio.h>

enum { N = 2000, LANES = 16, STEPS = 1000000 };
static double x[N], y[N], dx[LANES][N], dy[LANES][N];

// A long expression of one variable.
static double bump(double u) {
  double h = exp(u * u * u), s = sin(h * u);
  return s * s / (1 + h) + sqrt(1 + u * u) * (((0.1 * u - 0.3) * u + 0.7) * u - 0.2);
}

static void map(const double *in, double *out) {
  for (int i = 0; i < N; i++) out[i] = bump(in[i]);
}

// Four inputs meet in one value, from which three outputs follow.
static void funnel(const double *in, double *out) {
  for (int i = 0; i + 3 < N; i += 4) {
    double r = in[i] * in[i] + in[i + 1] * in[i + 1] + in[i + 2] * in[i + 2] + in[i + 3];
    double p = ((((0.1 * r + 0.2) * r - 0.3) * r + 0.4) * r - 0.5) * r, q = p / (1 + r * r);
    out[i] = q * p, out[i + 1] = q + r, out[i + 2] = q * q * q;
  }
}

// A recurrence, whose every step goes on the tape.
static double orbit(double u) {
  for (int step = 0; step < STEPS; step++) u += 1e-6 * (sin(exp(u)) + log(2 + cos(u)) / sqrt(1 + u * u));
  return u;
}

int main(void) {
  for (int i = 0; i < N; i++) {
    x[i] = 0.9 * i / N;
    for (int lane = 0; lane < LANES; lane++) dx[lane][i] = dy[lane][i] = 1 + lane;
  }
  double start = 0.3, slope = 0;
  printf("map,forward,16-lanes %g\n", SECONDS(200, __ad_forward_lanes(LANES, NULL, map, AD_LANES(x, dx), AD_LANES(y, dy))));
  printf("funnel,forward,16-lanes %g\n", SECONDS(200, __ad_forward_lanes(LANES, NULL, funnel, AD_LANES(x, dx), AD_LANES(y, dy))));
  printf("map,reverse,16-lanes %g\n", SECONDS(200, __ad_reverse_lanes(LANES, map, AD_LANES(x, dx), AD_LANES(y, dy))));
  printf("orbit,reverse %g\n", SECONDS(3, __ad_reverse(orbit, AD_WRT(start, &slope))));
  return 0;
}
