// Loops whose tapes have no bound, in functions that another file defines.
#include <ad.h>

#include "check.h"

enum { N = 700 };
extern const double rates[2];
double pendulum(double angle, long steps), settle(double x);

// Its tape holds pointers, and one of its loops is counted with a carry.
static double swapped(double x, int steps) {
  double a[4] = {x, 1, 2, x}, b[4] = {0}, *now = a, *next = b, sum = 0;
  for (int t = 0; t < steps; t++) {
    double *old = now;
    next[0] = sin(now[0] * now[1]), next[1] = now[0] + 0.1, now = next, next = old;
  }
  for (int i = 0; i < steps; i++)
    for (int j = i; j < 4; j += 2)
      for (int k = j; k >= i; k--) sum = 0.7 * sum + now[j] * now[k];
  return sum;
}

static double both(double x, long i) {
  return pendulum(x, i % 100 == 7 ? 30000 : 1 + i) * rates[i % 2] + settle(x) + swapped(x, i % 7);
}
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
