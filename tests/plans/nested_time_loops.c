// The time loop is inside another loop, and either of them may be the long one. Neither's iterations fit the budget.
// opt: "-O0 --ad-memory=256K" "-O2 --ad-memory=256K"
#include "case.h"

static volatile int size = 24, outer_count = 3, inner_count = 5;

static void step(double *to, const double *from, int n, double gain) {
  for (int i = 0; i < n; i++) to[i] = from[i] + gain * (sin(from[(i + 1) % n]) - from[i] * from[(i + 2) % n]);
}

static double days(const double *x) {
  int n = size, all = outer_count, steps = inner_count;
  double u[24], v[24], misfit = 0;
  for (int i = 0; i < n; i++) u[i] = cos(x[0] * i / 7);
  for (int day = 0; day < all; day++) {
    double gain = x[1] * (2 + sin(day + u[0])) / (all * steps);
    for (int t = 0; t < steps; t++) {
      step(v, u, n, gain);
      for (int i = 0; i < n; i++) u[i] = v[i];
    }
    misfit += u[9] * u[n - 1] * gain * steps * x[2];
  }
  return misfit;
}

// Without a budget the outer loop is eager. A member has buffers of its own, a spin-up, and may end early.
static double ensemble(const double *x) {
  int n = size, all = outer_count, steps = inner_count;
  double sum = 0;
  for (int member = 0; member < all; member++) {
    double *u = malloc(n * sizeof *u), *v = malloc(n * sizeof *v), *swap;
    for (int i = 0; i < n; i++) u[i] = cos(x[0] * i / 7 + member);
    for (int t = 0; t < steps * (member % 2); t++) step(v, u, n, 0.1 / steps), swap = u, u = v, v = swap;
    for (int t = 0; t < steps; t++) {
      step(v, u, n, x[1] / steps), swap = u, u = v, v = swap;
      if (member % 3 == 2 && t == steps / 2) break;
    }
    sum += u[3] * v[4] * x[2] / all;
    free(u), free(v);
  }
  return sum;
}

REQUESTS(days)
REQUESTS(ensemble)

int main(void) {
  for (int shape = 0; shape < 3; shape++) {
    outer_count = (int[]){3, 3, 2000}[shape], inner_count = (int[]){1, 2000, 3}[shape];
    CHECK(days, 3, AT(0.7, 0.3, 0.9), TOLERANCE(1e-8));
    CHECK(ensemble, 3, AT(0.7, 0.3, 0.9), TOLERANCE(1e-8));
  }
  return failures != 0;
}
