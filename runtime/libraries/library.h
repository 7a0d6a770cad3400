/* What the rules of BLAS, LAPACK and MPI share. Each is a model that applies array rules, which call the library. */
#pragma once
#include "../models/model.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOTHROW __attribute__((nothrow))
#define HELPER __attribute__((always_inline)) static inline

/* MODEL, for a name that a macro spells. */
#define MODEL_OF(name) MODEL(name)

__attribute__((noinline)) _Noreturn static void fail(const char *message) {
  fflush(NULL);
  fprintf(stderr, "adcc: error: %s\n", message);
  abort();
}

/* The engine puts a located stop here if `memory` is null, or may be active. */
__attribute__((unused)) NOTHROW static void __adcc_stop_if_active(const void *memory, const char *message) {
  (void)memory, (void)message;
}

/* Zeros, to be freed. */
HELPER void *zeroed(long count, size_t size) {
  void *block = calloc(count > 0 ? count : 1, size);
  if (!block) fail("out of memory while computing a derivative");
  return block;
}
