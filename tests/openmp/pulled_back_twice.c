// Each thread has a tape of its own, which every pull back starts from the same place, also within another team.
// flags: -fopenmp
// opt: -O0 -O2
#include "case.h"

static double f(const double *x) {
  double sum = 0;
#pragma omp parallel for num_threads(3)
  for (int i = 0; i < 4; i++) {
    double term = sin(x[i] * x[i]);
#pragma omp critical
    sum += term;
  }
  return sum;
}

int main(void) {
  double x[4] = {1, 2, 3, 4}, dx[4] = {0};
  ad_pullback *record;
  __ad_record(&record, f, AD_WRT(x, dx));
  ad_pull_back(record, 1), ad_pull_back(record, 2);
#pragma omp parallel num_threads(2)
#pragma omp single
  ad_pull_back(record, 4);
  for (int i = 0; i < 4; i++) EXPECT(dx[i], 14 * x[i] * cos(x[i] * x[i]));
  return failures != 0;
}
