// A solver's iterations have no useful derivative: here they start at the answer, or bisect. The equation has one,
// to any order, also in a time loop that overwrites its parameters.
#include "case.h"

static void cubic(double a, const double *b, const double *x, double *r) { *r = *x * *x * *x + a * *x - *b; }

static int bisect(double a, const double *b, double *x) {
  double low = -4, high = 4, r;
  for (int k = 0; k < 60; k++) *x = (low + high) / 2, cubic(a, b, x, &r), *(r > 0 ? &high : &low) = *x;
  return 60;
}

static double stepped(const double *p) {
  double u = p[1], x;
  for (int step = 0; step < 3; step++) {
    if (ad_at_root(bisect, cubic, p[0] + step, AD_IN(&u, 1), AD_OUT(&x, 1)) != 60) return 0;
    u = x * p[2] + 1;
  }
  return u * x;
}

static double second(const double *p) {
  double dp[3] = {0};
  __ad_reverse(stepped, AD_WRT(p, dp));
  return dp[0] * dp[1] + dp[2];
}

static double third(const double *p) { return __ad_forward(second, AD_WRT(p, ((double[]){1, -1, p[0]}))); }

// More unknowns than the direct solve takes, and a matrix that is not symmetric.
enum { N = 100 };
struct options { double coupling; };

static void relax(int n, const struct options *options, const double *p, const double *x, double *next) {
  for (int i = 0; i < n; i++) next[i] = options->coupling * sin(x[(i + 1) % n] + p[i % 2]) + p[2] * i / n - 0.2 * x[i / 2];
}

static void iterate(int n, const struct options *options, const double *p, double *x) {
  double next[N];
  for (int k = 0; k < 200; k++) relax(n, options, p, x, next), memcpy(x, next, sizeof next);
}

static double *work;
static double settled(const double *p) {
  struct options options = {0.6};
  double sum = 0;
  for (int i = 0; i < N; i++) work[i] = p[0];
  ad_at_fixed_point(iterate, relax, N, AD_CONST(&options, 1), AD_IN(p, 3), AD_INOUT(work, N));
  for (int i = 0; i < N; i++) sum += work[i] * work[i] / N;
  return sum;
}

static double settled_slope(const double *p) { return __ad_forward(settled, AD_WRT(p, ((double[]){1, 2, 3}))); }

static void square(float a, const float *x, float *r) { *r = *x * *x - a; }
static void look_up(float a, float *x) { *x = sqrtf(ad_stop(a)); }
static float root(float a) {
  float x;
  ad_at_root(look_up, square, a, AD_OUT(&x, 1));
  return x;
}

REQUESTS(stepped) REQUESTS(second) REQUESTS(third) REQUESTS(settled) REQUESTS(settled_slope)

int main(void) {
  work = malloc(N * sizeof *work);
  CHECK(stepped, 3, AT(1.5, 0.7, -0.4));
  CHECK(second, 3, AT(1.5, 0.7, -0.4));
  CHECK(third, 3, AT(1.5, 0.7, -0.4));
  CHECK(settled, 3, AT(0.5, 0.7, -0.4));
  CHECK(settled_slope, 3, AT(0.5, 0.7, -0.4));
  EXPECT(__ad_differentiate(root, 0)(4), 0.25);
  EXPECT(__ad_differentiate(__ad_differentiate(root, 0), 0)(4), -1.0 / 32);
  return failures != 0;
}
