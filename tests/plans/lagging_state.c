// The state from before the last step is used after a replayed loop. Its adjoint belongs to that step, not to a later one.
// opt: -O2 "-O0 --ad-memory=1M" "-O2 --ad-memory=1M --ad-plan=store-all"
#include "case.h"

static volatile int steps = 5, members = 3;

static double lagging(const double *x) {
  double now = x[0], before = 0;
  for (int t = 0, end = steps; t < end; t++) before = now, now = sin(now) * x[1] + now;
  return now + 3 * before;
}

static double leapfrog(const double *x) {
  double sum = 0;
  for (int member = 0, count = members; member < count; member++) {
    double now = x[0] + sum, before = x[1], oldest = 0;
    for (int t = 0, end = steps; t < end; t++) {
      ad_checkpoint(2);
      oldest = before, before = now, now = 2 * now - oldest - 0.1 * sin(now);
    }
    sum += 0.1 * (now * before + oldest);
  }
  return sum;
}

REQUESTS(lagging) REQUESTS(leapfrog)

int main(void) {
  CHECK(lagging, 2, AT(0.3, 0.7));
  CHECK(leapfrog, 2, AT(0.3, 0.7));
  return failures != 0;
}
