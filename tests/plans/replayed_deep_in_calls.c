// The time loop lies under a recursion and a pointer, and uses its callers' variables, whose frames later calls reuse.
// It runs twice, and each tape would take 1 MB.
// flags: --ad-memory=64K
#include "case.h"

static volatile int cells = 50, steps = 2500, levels = 2;

static void march(double *u, int n, const double *rate, int *taken) {
  double carried = 0.1, next[n];
  for (int t = 0, end = steps; t < end; t++, ++*taken) {
    for (int i = 0; i < n; i++) next[i] = u[i] + *rate * sin(u[(i + *taken) % n] + carried) / end;
    memcpy(u, next, sizeof next), carried = cos(carried * u[0]);
  }
}
static void (*volatile integrate)(double *, int, const double *, int *) = march;

static double descend(double *u, int n, double rate, int level) {
  _Alignas(64) double scaled = 1.5 * rate;
  int taken = level;
  if (level) return descend(u, n, scaled, level - 1) * u[level];
  integrate(u, n, &scaled, &taken);
  return scaled * u[taken % n];
}

static double scribble(const double *u, int level) {
  double own[40];
  for (int i = 0; i < 40; i++) own[i] = u[i] * u[39 - i];
  return level ? scribble(own, level - 1) : own[steps % 40];
}

static double phase(const double *x, double start) {
  int n = cells;
  double u[n];
  for (int i = 0; i < n; i++) u[i] = start + i * x[0] / n;
  return descend(u, n, x[1], levels) + scribble(u, levels);
}

static double f(const double *x) { return phase(x, phase(x, 0.2) / 10); }
CASE(2, AT(0.3, 0.2))
