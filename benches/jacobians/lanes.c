// One sweep with eight lanes against eight sweeps with one, which must give the same numbers.
#include "timing.h"
#include <ad.h>
#include <stdio.h>
#include <string.h>

enum { N = 2000, K = 8, STEPS = 20, RUNS = 30 };
double x[N], y[N], dx[K][N], dy[K][N], single[2][K][N];

// A chain of reacting cells: Arrhenius rates, a saturating inflow and a periodic forcing.
static void kinetics(const double *x, double *y, int n) {
  for (int i = 1; i < n; i++) y[i] = exp(-1 / x[i]) * x[i - 1] + log(1 + x[i] * x[i - 1]) * sin(x[i]);
}

// Coupled pendulums over several steps, with their state on the heap.
static void pendulums(const double *x, double *y, int n) {
  double *speed = __builtin_calloc(n, sizeof *speed);
  memcpy(y, x, n * sizeof *x);
  for (int step = 0; step < STEPS; step++) {
    for (int i = 1; i < n; i++) speed[i] += 0.01 * (tanh(y[i - 1] - y[i]) - sin(y[i]));
    for (int i = 0; i < n; i++) y[i] += 0.01 * speed[i];
  }
  __builtin_free(speed);
}

// No slopes to share: here lanes have nothing to gain.
static void smoothing(const double *x, double *y, int n) {
  for (int i = 1; i + 1 < n; i++) y[i] = x[i] * (x[i - 1] + x[i + 1]);
}

static void seed(double (*in)[N], double (*out)[N]) {
  for (int j = 0; j < K; j++)
    for (int i = 0; i < N; i++) in[j][i] = (i + j) % 5 - 1.5, out[j][i] = (i * j) % 3 + 0.5;
}

static int report(const char *name, double wide, double singles) {
  double error = 0;
  for (int j = 0; j < K; j++)
    for (int i = 0; i < N; i++) error += fabs(dx[j][i] - single[0][j][i]) + fabs(dy[j][i] - single[1][j][i]);
  printf("%-20s %.2f%s\n", name, wide / singles, error < 1e-6 ? "" : "  WRONG");
  return !(error < 1e-6);
}

// A reverse sweep uses up the seeds of its outputs, and zeros could be skipped, so each run starts afresh.
#define TIME(in, out, ...)                                                    \
  ({                                                                          \
    double best = INFINITY;                                                   \
    for (int k = 0; k < RUNS; k++) seed(in, out), best = fmin(best, SECONDS(1, __VA_ARGS__)); \
    best;                                                                     \
  })
#define COMPARE(name, wide, one) report(name, TIME(dx, dy, wide), TIME(single[0], single[1], for (int j = 0; j < K; j++) one))
#define LANES AD_LANES(x, dx), AD_LANES(y, dy), n
#define ONE AD_WRT(x, single[0][j]), AD_WRT(y, single[1][j]), n
#define BOTH_MODES(f)                                                                 \
  COMPARE(#f ", forward", __ad_forward_lanes(K, NULL, f, LANES), __ad_forward(f, ONE)) + \
  COMPARE(#f ", reverse", __ad_reverse_lanes(K, f, LANES), __ad_reverse(f, ONE))

int main(void) {
  volatile int size = N;
  int n = size;
  for (int i = 0; i < N; i++) x[i] = 1 + 0.5 * sin(i);
  puts("eight lanes / eight single sweeps");
  return BOTH_MODES(kinetics) + BOTH_MODES(pendulums) + BOTH_MODES(smoothing);
}
