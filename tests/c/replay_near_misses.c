// Time loops under a budget whose iterations read what changes later, exit midway, or count in memory.
// flags: --ad-memory=4K
#include "case.h"

int count = 300;
static double work[2], forcing[2];
static int tick;

static double input_changed_afterwards(const double *x) {
  double u = x[0];
  forcing[0] = 0.5, forcing[1] = 0.25, tick = 1;
  for (int t = 0, n = count; t < n; t++) u += 0.01 * sin(u * forcing[t % 2] * tick) * x[1];
  memset(forcing, 0, sizeof forcing), tick = 5;
  return u * u;
}

static double exit_midway(const double *x) {
  double u[2] = {x[0], x[1]};
  for (int t = 0;; t++) {
    u[t % 2] += 0.01 * sin(u[1 - t % 2]);
    if (t == count) break;
    u[1 - t % 2] *= 1 + 0.001 * u[0];
  }
  return u[0] * u[1];
}

static double counter_in_memory(const double *x) {
  work[0] = x[0], work[1] = x[1], tick = 0;
  while (tick < count) work[tick % 2] += 0.01 * cos(work[1 - tick % 2] * x[0]), tick++;
  return work[0] * work[1] + tick;
}

static double freed_afterwards(const double *x) {
  double *a = malloc(2 * sizeof *a), *b = calloc(2, sizeof *b), *old;
  a[0] = x[0], a[1] = x[1];
  for (int t = 0, n = count; t < n; t++) {
    b[0] = a[0] + 0.01 * a[1], b[1] = a[1] - 0.01 * sin(a[0]);
    old = a, a = b, b = old;
  }
  double result = a[0] * b[1];
  free(a), free(b);
  a = malloc(2 * sizeof *a), a[0] = a[1] = result;
  result *= a[count % 2];
  free(a);
  return result;
}

#define EACH(X) X(input_changed_afterwards) X(exit_midway) X(counter_in_memory) X(freed_afterwards)
EACH(REQUESTS)

int main(void) {
#define RUN(f) CHECK(f, 2, AT(0.7, -0.3));
  EACH(RUN)
  return failures != 0;
}
