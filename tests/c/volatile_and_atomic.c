// Active values pass through volatile variables and an atomic one, next to atomic counters and a lock.
#include "case.h"
#include <pthread.h>
#include <stdatomic.h>

static atomic_int calls;
static _Atomic double published;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static double f(const double *x) {
  volatile double rounded = x[0] * x[1];
  for (volatile int i = 0; i < 3; i++) rounded = sin(rounded) * x[2];
  calls++;
  pthread_mutex_lock(&lock);
  published = rounded;
  double result = published * x[0];
  pthread_mutex_unlock(&lock);
  __asm__ volatile("" ::: "memory");
  return result;
}
CASE(3, AT(0.7, -1.3, 0.4))
