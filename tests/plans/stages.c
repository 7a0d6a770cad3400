// A time loop of several cheap stages is replayed once its tape has left the cache, unless its state is large. In
// each case the gradient is the forward derivative, and the marked state ends as the function leaves it.
// opt: -O2
#include "case.h"

static void integrate(double *u, int n, int steps) {
  double *half = calloc(n, sizeof *half), *rate = calloc(n, sizeof *rate);
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++) rate[i] = u[i] * (u[i - 1] - u[i + 1]);
    for (int i = 0; i < n; i++) half[i] = u[i] + 1e-4 * rate[i];
    for (int i = 1; i < n - 1; i++) rate[i] = half[i] * (half[i - 1] - half[i + 1]);
    for (int i = 0; i < n; i++) u[i] += 2e-4 * rate[i];
  }
  free(half), free(rate);
}

static void check(int n, int steps) {
  double *u = malloc(4 * n * sizeof *u), *again = u + n, *seed = again + n, *tangent = seed + n, got = 0;
  for (int i = 0; i < n; i++) u[i] = again[i] = sin(0.1 * i), seed[i] = i == 9, tangent[i] = cos(i);
  __ad_forward(integrate, AD_WRT(u, tangent), n, steps);
  __ad_reverse(integrate, AD_WRT(again, seed), n, steps);
  for (int i = 0; i < n; i++) got += seed[i] * cos(i);
  EXPECT(got, tangent[9]);
  EXPECT(memcmp(u, again, n * sizeof *u), 0);
  free(u);
}

int main(void) {
  check(100, 1), check(100, 50), check(300, 3000), check(40000, 12);
  return failures != 0;
}
