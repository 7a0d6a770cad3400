#pragma once
#include <math.h>
#include <time.h>

static inline double processor_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

// The least time that a statement takes in several runs.
#define SECONDS(runs, ...)                              \
  ({                                                    \
    double least = INFINITY;                            \
    for (int run = 0; run < (runs); run++) {            \
      double start = processor_seconds();               \
      __VA_ARGS__;                                      \
      __asm__ volatile("" ::: "memory");                \
      least = fmin(least, processor_seconds() - start); \
    }                                                   \
    least;                                              \
  })
