// Checks a function at 1 to 4 threads, against differences of it on one thread.
#pragma once
#include "case.h"
#include <omp.h>

#define CHECK_THREADS(f, count, ...)                                    \
  do {                                                                  \
    struct case_spec spec = {.n = count, __VA_ARGS__};                  \
    omp_set_num_threads(1);                                             \
    for (int i = 0; i < count && !spec.exact; i++) spec.gradient[i] = slope(f, spec.at, count, i); \
    spec.exact = 1;                                                     \
    for (int threads = 1; threads <= 4; threads++) {                    \
      omp_set_num_threads(threads);                                     \
      case_check(#f, f, f##_reverse, f##_forward, spec);                \
    }                                                                   \
  } while (0)
