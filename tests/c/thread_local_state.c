// Four threads make requests at once, each through its own thread-local scratch and with its own tape.
// flags: -pthread
#include "case.h"
#include <pthread.h>

static _Thread_local double scratch[2];

NOINLINE static void advance(double rate) {
  scratch[0] = sin(scratch[0] * rate) + scratch[1];
  scratch[1] *= 0.5 * rate;
}

static double f(const double *x) {
  scratch[0] = x[0], scratch[1] = x[1];
  for (int i = 0; i < 50; i++) advance(x[1]);
  return scratch[0] + x[0] * x[1];
}

static void *work(void *mistakes) {
  double x[2] = {0.3 + *(int *)mistakes, 1.2}, want = slope(f, x, 2, 1), v[2] = {0, 1};
  *(int *)mistakes = 0;
  for (int i = 0; i < 2000; i++) {
    double dx[2] = {0};
    __ad_reverse(f, AD_WRT(x, dx));
    *(int *)mistakes += !(fabs(dx[1] - want) < 1e-8 && fabs(__ad_forward(f, AD_WRT(x, v)) - want) < 1e-8);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[4];
  int mistakes[4] = {0, 1, 2, 3};
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, work, &mistakes[i]);
  for (int i = 0; i < 4; i++) {
    pthread_join(threads[i], NULL);
    EXPECT(mistakes[i], 0);
  }
  return failures != 0;
}
