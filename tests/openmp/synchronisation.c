// Threads update shared values in an order that only the run knows, and the reverse sweep must retrace that order.
// flags: -fopenmp
// opt: -O0 -O2
#include "threads.h"
#include <pthread.h>

enum { N = 64 };
static double factor(const double *x, int i) { return 1 + 0.05 * sin(x[i % 3] + i); }

static double critical(const double *x) {
  double product = x[0], other = x[1];
#pragma omp parallel for schedule(dynamic)
  for (int i = 0; i < N; i++) {
    double own = factor(x, i);
#pragma omp critical
    product *= own;
#pragma omp critical(second)
    other /= own * own;
  }
  return product + other;
}
REQUESTS(critical)

static double locks(const double *x) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  double product = x[0], other = x[1];
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel for
  for (int i = 0; i < N; i++) {
    omp_set_lock(&lock), product *= factor(x, i), omp_unset_lock(&lock);
    pthread_mutex_lock(&mutex), other /= factor(x, i), pthread_mutex_unlock(&mutex);
  }
  omp_destroy_lock(&lock);
  return product + other;
}
REQUESTS(locks)

static double atomic_sums(const double *x) {
  double bins[4] = {x[0]};
  int count = 0;
#pragma omp parallel for
  for (int i = 0; i < 8 * N; i++) {
#pragma omp atomic
    bins[i % 4] += factor(x, i) * x[1];
#pragma omp atomic
    bins[i % 3] -= x[2];
#pragma omp atomic
    count++;
  }
  return (bins[0] * bins[1] + bins[2] * bins[3]) / count;
}
REQUESTS(atomic_sums)

// A factor of exactly 1 changes the derivative and not the value, which a compare-and-swap would not notice.
static double atomic_updates(const double *x) {
  double product = x[0], total = 0, squares = 0, parked = x[1], fetched = 0;
#pragma omp parallel for reduction(+ : squares, fetched)
  for (int i = 0; i < N; i++) {
    double term = factor(x, i), before, read;
#pragma omp atomic
    product *= 1 + (x[2] + 0.75) / N;
#pragma omp atomic capture
    { before = total; total += term; }
    squares += term * (2 * before + term);
#pragma omp atomic capture
    { read = parked; parked = term; }
    fetched += read;
  }
#pragma omp parallel
  {
    double read;
#pragma omp atomic read
    read = product;
#pragma omp masked
#pragma omp atomic write
    total = read * read;
  }
  return product + squares / N + fetched + parked + total;
}
REQUESTS(atomic_updates)

static double in_turn(const double *x) {
  double state = x[0], left = 0, right = 0;
#pragma omp parallel
  {
#pragma omp for ordered schedule(dynamic)
    for (int i = 0; i < 16; i++) {
      double own = factor(x, i);
#pragma omp ordered
      state = sin(state) * own + 0.1;
    }
#pragma omp sections
    {
#pragma omp section
      left = state * x[1];
#pragma omp section
      right = state * state;
    }
#pragma omp single
    state = left * right;
#pragma omp master
    left = state + x[2];
#pragma omp barrier
#pragma omp single nowait
    right = left * state;
  }
  return right;
}
REQUESTS(in_turn)

// One thread hands a value to the others through a flag.
static double flagged(const double *x) {
  double message = 0, sum = 0;
  int is_ready = 0;
#pragma omp parallel reduction(+ : sum)
  {
    if (omp_get_thread_num() == omp_get_num_threads() - 1) {
      message = x[0] * x[1];
      __atomic_store_n(&is_ready, 1, __ATOMIC_RELEASE);
    }
    while (!__atomic_load_n(&is_ready, __ATOMIC_ACQUIRE)) sched_yield();
    sum += sin(message) * x[2] / omp_get_num_threads();
  }
  return sum;
}
REQUESTS(flagged)

int main(void) {
  CHECK_THREADS(critical, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(locks, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(atomic_sums, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(atomic_updates, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(in_turn, 3, AT(0.5, 1.25, -0.75));
  CHECK_THREADS(flagged, 3, AT(0.5, 1.25, -0.75));
  return failures != 0;
}
