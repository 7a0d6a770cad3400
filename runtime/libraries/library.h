/* What the rules of BLAS, LAPACK, FFTW and MPI share. Each is a model that applies array rules, which call the library. */
#pragma once
#include "../models/model.h"
#include "../stops.h"

#include <string.h>

#define NOTHROW __attribute__((nothrow))
#define HELPER __attribute__((always_inline)) static inline

/* MODEL, for a name that a macro spells. */
#define MODEL_OF(name) MODEL(name)

__attribute__((noinline, unused)) _Noreturn static void __adcc_stop_in_library(const char *message) { STOP("adcc: error: %s\n", message); }
#define fail __adcc_stop_in_library

/* A located stop, if `memory` is null or may be active. */
MARKER void __adcc_stop_if_active(const void *memory, const char *message) { (void)memory, (void)message; }

/* The whole text of an error at the user's call, for `stop`. It is null where the user accepts ties. */
MARKER const char *__adcc_tie_error(const char *message) { return (void)message, NULL; }

/* The whole text of an error at the user's call, with GAP in place of its message. */
MARKER const char *__adcc_library_place(void) { return NULL; }
enum { GAP = 1 };

/* How many tangents each real in `memory` has: 0 if it is constant, 1 in reverse mode, and NESTED in an inner request. */
MARKER int __adcc_library_tangents(const void *memory) { return (void)memory, 0; }
enum { NESTED = -1 };

/* The address of the list of `struct keepsake` that ends with the outermost request. */
MARKER long __adcc_library_keepsakes(void) { return 0; }

/* An address that came from a library: as the request's marked argument, if it is that. */
MARKER void *__adcc_library_marked(void *address) { return address; }

__attribute__((unused)) static void stop(const char *error) {
  if (error) __adcc_stop_later(error);
}

/* Zeros, to be freed. */
HELPER void *zeroed(long count, size_t size) {
  void *block = calloc(count > 0 ? count : 1, size);
  if (!block) fail("out of memory while computing a derivative");
  return block;
}

HELPER void *unset_block(size_t bytes) {
  void *block = malloc(bytes + 1);
  if (!block) fail("out of memory while computing a derivative");
  return block;
}
