// The adjoints of local scalars that a region only reads come back from its threads, however many there are.
// flags: -fopenmp
#include "threads.h"

static double one(const double *x) {
  double sum = 0, a = x[0] * x[1];
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 8; i++) sum += sin(a * i);
  return sum;
}

static double three(const double *x) {
  double sum = 0, a = x[0] * x[1], b = x[0] + x[1], c = x[0] / x[1];
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 8; i++) sum += sin(a * i + b) * c;
  return sum;
}

static double after_another_region(const double *x) {
  double sum = 0, y[8];
#pragma omp parallel for
  for (int i = 0; i < 8; i++) y[i] = x[0] * i;
  double square = x[1] * x[1];
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 8; i++) sum += square * y[i];
  return sum;
}

REQUESTS(one)
REQUESTS(three)
REQUESTS(after_another_region)

int main(void) {
  CHECK_THREADS(one, 2, AT(0.3, 0.7));
  CHECK_THREADS(three, 2, AT(0.3, 0.7));
  CHECK_THREADS(after_another_region, 2, AT(0.3, 0.7));
  return failures != 0;
}
