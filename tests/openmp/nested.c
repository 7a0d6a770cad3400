// A derivative of a parallel region is a parallel program too, with atomic additions and an order of its own.
// flags: -fopenmp
// opt: -O2
#include "threads.h"

static double energy(const double *x) {
  double product = 1, total = 0, scale = x[2];
#pragma omp parallel for reduction(* : product)
  for (int i = 0; i < 12; i++) {
    product *= 1 + 0.1 * sin(x[i % 2] * scale + i);
#pragma omp atomic
    total += x[i % 3] * x[0];
  }
  return product * total;
}

static double by_reverse(const double *x) {
  double gradient[3] = {0};
  __ad_reverse(energy, AD_WRT(x, gradient));
  return gradient[0] + gradient[1] * gradient[2];
}
REQUESTS(by_reverse)

static double by_forward(const double *x) {
  double direction[3] = {1, x[0], -2};
  return __ad_forward(energy, AD_WRT(x, direction));
}
REQUESTS(by_forward)

static double wave(const double *x, int i) {
  double value = 1;
  for (int k = 0; k <= i; k++) value = sin(value * x[k % 3]) + 1;
  return value;
}

static double in_each_thread(const double *x) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (int i = 0; i < 8; i++) {
    double gradient[3] = {0};
    __ad_reverse(wave, AD_WRT(x, gradient), i);
    sum += gradient[0] * gradient[1];
  }
  return sum;
}
REQUESTS(in_each_thread)

int main(void) {
  CHECK_THREADS(by_reverse, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(by_forward, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(in_each_thread, 3, AT(0.5, 1.25, -0.75));

  // Requests on the threads of the program's own team each start teams of their own.
  double x[3] = {0.5, 1.25, -0.75}, want = by_reverse(x);
  omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
  for (int i = 0; i < 20; i++) EXPECT(by_reverse(x), want);
  return failures != 0;
}
