// Data-sharing clauses and reductions move values between the threads' copies, and derivatives must go with them.
// flags: -fopenmp
// opt: -O0 -O2
#include "threads.h"

static double reductions(const double *x) {
  double product = x[0], most = -9, least = 9, bins[3] = {x[1], 0, 0};
  float difference = 0;
  int count = 0;
#pragma omp parallel for reduction(* : product) reduction(max : most) reduction(min : least) \
    reduction(+ : bins[:3], count, difference)
  for (int i = 0; i < 24; i++) {
    double value = sin(x[0] + i) * x[1];
    product *= 1 + 0.1 * value, most = fmax(most, value), least = value < least ? value : least;
    bins[i % 3] += value * x[2], count++, difference -= i;
  }
  return product * most + least * count + bins[0] * bins[1] + bins[2] * difference / 100;
}
REQUESTS(reductions)

struct pair { double a, b; };
#pragma omp declare reduction(both : struct pair : omp_out.a += omp_in.a, omp_out.b *= omp_in.b) initializer(omp_priv = {0, 1})

static double declared(const double *x) {
  struct pair all = {x[0], x[1]};
#pragma omp parallel for reduction(both : all)
  for (int i = 0; i < 12; i++) all.a += x[2] * x[i % 2], all.b *= 1 + x[2] / (i + 2);
  return all.a * all.b;
}
REQUESTS(declared)

static double copies(const double *x) {
  double scale = x[0] * x[1], table[20], scratch = 0, last = 0, sum = 0;
  float narrow = 2;
  for (int i = 0; i < 20; i++) table[i] = x[i % 3] * i;
#pragma omp parallel for default(none) shared(x) firstprivate(scale, table, narrow) private(scratch) lastprivate(last) \
    reduction(+ : sum)
  for (int i = 0; i < 20; i++) {
    scratch = table[19 - i] * scale;
    last = sin(scratch / 16) * x[2] * narrow;
    sum += last;
  }
  return sum * last;
}
REQUESTS(copies)

static double broadcast(const double *x) {
  double sum = 0;
#pragma omp parallel
  {
    double own;
#pragma omp single copyprivate(own)
    own = x[0] * x[1];
#pragma omp for reduction(+ : sum)
    for (int i = 0; i < 16; i++) sum += sin(own + i) * x[2];
  }
  return sum;
}
REQUESTS(broadcast)

static double seed, running;
#pragma omp threadprivate(seed, running)

static double per_thread(const double *x) {
  double sum = 0;
  seed = x[0] * x[1];
#pragma omp parallel copyin(seed)
  {
    running = 0;
#pragma omp for
    for (int i = 0; i < 16; i++) running += sin(seed + i) * x[2];
  }
#pragma omp parallel reduction(+ : sum)
  sum += running;
  return sum * seed;
}
REQUESTS(per_thread)

int main(void) {
  CHECK_THREADS(reductions, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(declared, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(copies, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(broadcast, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(per_thread, 3, AT(0.5, 1.25, -0.75));
  return failures != 0;
}
