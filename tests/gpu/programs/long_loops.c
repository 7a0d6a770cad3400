// Loops whose tapes have no bound, in functions that another file defines.
#include <ad.h>

#include "check.h"

enum { N = 700 };
extern const double rates[2];
double pendulum(double angle, long steps), settle(double x);

static double both(double x, long i) { return pendulum(x, i % 100 == 7 ? 30000 : 1 + i) * rates[i % 2] + settle(x); }
static double along(double x, long i) { return __ad_forward(both, AD_WRT(x, 1.0), i); }
static double back(double x, long i) {
  double dx = 0;
  return __ad_reverse(both, AD_WRT(x, &dx), i), dx;
}

static void slope(long i, const double *x, double *dx) { dx[i] = back(x[i], i) + back(x[i] + 1, i / 2); }
static void curvature(long i, const double *x, double *ddx) { ddx[i] = __ad_forward(back, AD_WRT(x[i], 1.0), i); }

int main(void) {
  double *x = samples(N, 1), got[N], want[N];
  __ad_offload(slope, N, AD_IN(x, N), AD_OUT(got, N));
  for (long i = 0; i < N; i++) want[i] = along(x[i], i) + along(x[i] + 1, i / 2);
  ALL_NEAR(got, want, N, 1e-10);
  __ad_offload(curvature, N, AD_IN(x, N), AD_OUT(got, N));
  for (long i = 0; i < N; i++) want[i] = __ad_forward(along, AD_WRT(x[i], 1.0), i);
  ALL_NEAR(got, want, N, 1e-10);
  return finish();
}
