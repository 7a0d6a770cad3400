// A million requests, and threads that come and go, leave the heap as they found it, apart from one spare tape.
// opt: -O0 -O2 "-O2 --ad-memory=1M"
#include "case.h"
#include <malloc.h>
#include <pthread.h>

static volatile int size = 3;

// Needs a tape, shadows of blocks that it frees, and the map for memory that is not marked.
static double f(const double *x) {
  int n = size;
  double *u = malloc(n * sizeof *u), sum = 0;
  for (int i = 0; i < n; i++) u[i] = x[i];
  for (int step = 0; step < n; step++)
    for (int i = 1; i < n; i++) u[i] *= u[i - 1];
  for (int i = 0; i < n; i++) sum += u[i];
  free(u);
  return sum;
}

static double through_memory(const double *x, double *work) {
  for (int i = 0; i < size; i++) work[i] = x[i] * x[i];
  return f(work);
}

static double slope_of_f(const double *x) { return __ad_forward(f, AD_WRT(x, ((double[]){1, 0, 0}))); }

static void *make_requests(void *rounds) {
  double x[] = {1, 1, 1}, dx[3] = {0}, work[3], slope = 0;
  for (intptr_t round = 0; round < (intptr_t)rounds; round++) {
    ad_pullback *record;
    __ad_reverse(through_memory, AD_WRT(x, dx), work);
    __ad_reverse(slope_of_f, AD_WRT(x, dx));
    slope += __ad_forward(through_memory, AD_WRT(x, ((double[]){1, 0, 0})), work);
    __ad_record(&record, f, AD_WRT(x, dx));
    ad_pull_back(record, 1), ad_release(record);
  }
  EXPECT(slope, 20.0 * (intptr_t)rounds), EXPECT(dx[0], 66.0 * (intptr_t)rounds);
  return NULL;
}

static void use_threads(int pairs) {
  for (pthread_t threads[2]; pairs--; pthread_join(threads[0], NULL), pthread_join(threads[1], NULL))
    for (int k = 0; k < 2; k++) pthread_create(&threads[k], NULL, make_requests, (void *)10);
}

static size_t heap_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

int main(void) {
  make_requests((void *)10), use_threads(10);
  size_t before = heap_in_use();
  make_requests((void *)250000), use_threads(2000);
  // The allowance is for malloc's own caches. One block from each thread would be twice as much.
  EXPECT(heap_in_use() > before + 64000, 0);
  return failures != 0;
}
