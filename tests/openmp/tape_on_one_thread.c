// On one thread, a parallel sum is reversed an iteration at a time, as a serial one is, so it needs almost no tape.
// A request that sets the number of threads, or asks about its level, still runs its regions.
// flags: -fopenmp
// opt: -O2
#include "threads.h"
#include <sys/resource.h>

static double long_sum(const double *x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < n; i++) {
    double s = x[0];
    for (int t = 0; t < 50 + i % 2; t++) s += 0.01 * x[1] * s / (1 + s * s);
    sum += s;
  }
  return sum;
}

static double weighed_by_level(const double *x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 8; i++) sum += omp_get_level() * x[0] * x[0];
  return sum;
}

static double weighed_by_team(const double *x) {
  double sum = 0;
#pragma omp parallel num_threads(3) reduction(+ : sum)
  sum += x[0] * x[0];
  return sum;
}

static long peak_megabytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss >> 10;
}

REQUESTS(weighed_by_level)
REQUESTS(weighed_by_team)
int main(void) {
  CHECK_THREADS(weighed_by_level, 1, AT(1.5));
  CHECK_THREADS(weighed_by_team, 1, AT(1.5));

  double x[] = {0.5, 2}, alone[2] = {0}, shared[2] = {0};
  long before = peak_megabytes();
  omp_set_num_threads(1);
  __ad_reverse(long_sum, AD_WRT(x, alone), 200000);
  EXPECT(peak_megabytes() - before < 16, 1);
  omp_set_num_threads(2);
  __ad_reverse(long_sum, AD_WRT(x, shared), 200000);
  EXPECT(alone[0] / shared[0], 1);
  EXPECT(alone[1] / shared[1], 1);
  return failures != 0;
}
