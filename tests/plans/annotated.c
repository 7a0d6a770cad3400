// `ad_checkpoint` bounds the tape of an inner loop with no budget at all, and in the function itself does nothing.
// opt: -O0 -O2
#include "case.h"
#include <sys/resource.h>

static volatile int size = 50, steps = 40, experiments = 3, checkpoints;

static double f(const double *x) {
  int n = size, count = checkpoints;
  double u[50], misfit = 0;
  for (int i = 0; i < 50; i++) u[i] = cos(x[0] * i / 7);
  for (int e = 0, all = experiments; e < all; e++) {
    double gain = x[1] * (e + 1) / steps;
    for (int t = 0, end = steps; t < end; t++) {
      ad_checkpoint(count);
      for (int i = 1; i < n; i++) u[i] += gain * u[i - 1] / (1 + u[i] * u[i]);
    }
    misfit += u[9] * u[n - 1];
    for (int i = 0; i < n; i++) u[i] = sin(u[i] * x[2]);
  }
  return misfit;
}

REQUESTS(f)

int main(void) {
  for (checkpoints = 0; checkpoints < 60; checkpoints += 1 + checkpoints) CHECK(f, 3, AT(0.7, 0.3, 0.9), TOLERANCE(1e-8));
  // The whole tape would take 100 MB.
  steps = 50000, checkpoints = 100;
  double x[] = {0.7, 0.3, 0.9}, dx[3] = {0};
  f_reverse(x, dx);
  EXPECT(dx[1], f_forward(x, (double[]){0, 1, 0}));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  EXPECT(usage.ru_maxrss > 40 << 10, 0);
  return failures != 0;
}
