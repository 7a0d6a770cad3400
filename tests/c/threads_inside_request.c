// The function starts a thread that computes with active values.
// flags: -pthread
// may-refuse
#include "case.h"
#include <pthread.h>

static void *square(void *value) { return *(double *)value *= *(double *)value, NULL; }

static double f(const double *x) {
  double value = x[0] * x[1];
  pthread_t thread;
  pthread_create(&thread, NULL, square, &value);
  pthread_join(thread, NULL);
  return value;
}
CASE(2, AT(0.7, -1.3))
