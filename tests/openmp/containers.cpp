// Threads build vectors of their own, read shared ones, and append to one under a lock.
// flags: -fopenmp
// opt: -O2
#include "threads.h"
#include <vector>

static double f(const double *x) {
  std::vector<double> weights(x, x + 3), results;
  double sum = 0;
#pragma omp parallel for firstprivate(weights) schedule(dynamic)
  for (int i = 0; i < 12; i++) {
    std::vector<double> own(4, x[0]);
    for (int j = 0; j < 4; j++) own[j] *= sin(weights[j % 3] + i);
#pragma omp critical
    results.push_back(own[0] * own[3] + own[1]);
  }
#pragma omp parallel for reduction(+ : sum)
  for (const double &result : results) sum += result * result;
  return sum;
}
REQUESTS(f)

int main() {
  CHECK_THREADS(f, 3, AT(0.5, 1.25, -0.75));
  return failures != 0;
}
