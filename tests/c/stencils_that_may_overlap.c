// Snapshots and gathers need a stencil's input and output apart. Only the run tells whether they are.
// opt: -O0 -O2 "-O3 -march=native" "-O2 --ad-plan=store-all"
#include "case.h"

static volatile int size = 21, distance;
#define NEAR(field, offset) field[i * n + j + offset]
static double f(const double *x) {
  int n = size;
  double *both = calloc(2 * n * n, sizeof *both), *now = both, *next = both + distance, rate = x[2], sum = 0;
  for (int c = 0; c < n * n; c++) now[c] = 0.3 * sin(c * x[0] / 64) + 0.1 * x[1];
  for (int step = 0; step < n / 7; step++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        NEAR(next, 0) = rate * NEAR(now, -1) * NEAR(now, 1) + NEAR(now, 0) * (NEAR(now, -n) - 0.5 * NEAR(now, n) + 0.5);
    double *old = now;
    now = next, next = old;
  }
  for (int c = 0; c < n * n; c++) sum += now[c] * now[c];
  free(both);
  return sum;
}
REQUESTS(f)

int main(void) {
  const int distances[] = {21 * 21, 0, 1, 2, 21, 40, 21 * 20};
  for (int i = 0; i < 7; i++) {
    distance = distances[i];
    CHECK(f, 3, AT(0.7, -1.3, 0.4), TOLERANCE(1e-8));
  }
  return failures != 0;
}
