/* 100,000 steps of nonlinear diffusion over 10,000 cells, whose states would take 8 GB. Prints the gradient's time
 * over the function's, and the peak resident size. Fails if the gradient differs from the forward derivative. */
#include <ad.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

static volatile int cells = 10000, steps = 100000;

static double energy(const double *start, int n, int count) {
  double *u = malloc(n * sizeof *u), *next = calloc(n, sizeof *next), sum = 0;
  memcpy(u, start, n * sizeof *u);
  for (int t = 0; t < count; t++) {
    for (int i = 1; i < n - 1; i++) next[i] = u[i] + 0.1 * (1 + u[i] * u[i]) * (u[i - 1] - 2 * u[i] + u[i + 1]);
    double *old = u;
    u = next, next = old;
  }
  for (int i = 0; i < n; i++) sum += u[i] * u[i];
  free(u), free(next);
  return sum;
}

static double seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

int main(void) {
  int n = cells;
  double *x = calloc(n, sizeof *x), *dx = calloc(n, sizeof *dx), along_x = 0;
  for (int i = 1; i < n - 1; i++) x[i] = 0.5 + 0.3 * sin(0.002 * i);
  double begin = seconds(), value = energy(x, n, steps), middle = seconds();
  double again = __ad_reverse(energy, AD_WRT(x, dx), n, steps), end = seconds();
  for (int i = 0; i < n; i++) along_x += dx[i] * x[i];
  double want = __ad_forward(energy, AD_WRT(x, (double *)memcpy(dx, x, n * sizeof *x)), n, steps);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("function %.2f s, gradient/function %.1f, peak %ld MB\n", middle - begin, (end - middle) / (middle - begin),
         usage.ru_maxrss / 1024);
  return value != again || fabs(along_x / want - 1) > 1e-9;
}
