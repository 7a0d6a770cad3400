/* Explicit steps of u' = div((a + b u^2) grad u) on an n by n grid, with two buffers that swap. Each step is a
 * parallel region, and neighbouring threads add to the adjoints of each other's rows. */
#include "bench.h"

#ifndef SIDE
#define SIDE 130
#endif
enum { CELLS = SIDE * SIDE, STEPS = 100 };
static double target[CELLS];

static double flux(double here, double there, double a, double b) {
  double mid = 0.5 * (here + there);
  return (a + b * mid * mid) * (there - here);
}

static void step(int n, double dt, double a, double b, const double *u, double *next) {
#pragma omp parallel for
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) {
      int c = i * n + j;
      next[c] = u[c] + dt * (flux(u[c], u[c - 1], a, b) + flux(u[c], u[c + 1], a, b) + flux(u[c], u[c - n], a, b) +
                             flux(u[c], u[c + n], a, b));
    }
}

static double heat(const double *x, const double *target, int n, int steps) {
  double *both = calloc(2 * n * n, sizeof *both), *u = both, *next = both + n * n, misfit = 0;
  for (int i = 1; i < n - 1; i++)
    for (int j = 1; j < n - 1; j++) u[i * n + j] = x[i * n + j];
  for (int t = 0; t < steps; t++) {
    step(n, 0.1, x[n * n], x[n * n + 1], u, next);
    double *old = u;
    u = next, next = old;
  }
#pragma omp parallel for reduction(+ : misfit)
  for (int c = 0; c < n * n; c++) misfit += (u[c] - target[c]) * (u[c] - target[c]);
  free(both);
  return misfit;
}

static volatile int side = SIDE, steps = STEPS;
static double value(const double *x) { return heat(x, target, side, steps); }
static double gradient(const double *x, double *dx) { return __ad_reverse(heat, AD_WRT(x, dx), (double *)target, side, steps); }

int main(void) {
  static double x[CELLS + 2] = {[CELLS] = 1, 0.5};
  fill(target, CELLS, 0, 0.5), fill(x, CELLS, 0, 1);
  return measure("heat", value, gradient, x, CELLS + 2);
}
