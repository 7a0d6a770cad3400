/* What the models of flang's runtime share. Each is inlined at its call, where most of a descriptor is constant. */
#pragma once
#include "../stops.h"
#include "../descriptor.h"
#include "model.h"

#include <stdio.h>

#define FORTRAN(name) MODEL(_FortranA##name)
#define UNUSED __attribute__((unused))
#define SOURCE const char *file UNUSED, int line UNUSED

/* Room for a descriptor of any rank. */
#define DESCRIPTOR(name)                    \
  int64_t name##_words[5 + 3 * MOST_DIMENSIONS]; \
  descriptor *name = (descriptor *)name##_words

__attribute__((noinline, unused)) _Noreturn static void __adcc_stop_in_fortran(const char *file, int line, const char *message) {
  (void)IS_CAUGHT(true, "%s:%d:1: error: %s\n", file, line, message), fprintf(stderr, "%s:%d:1: error: %s\n", file, line, message), exit(1);
}

HELPER void require(bool holds, const char *message, const char *file, int line) {
  if (!holds) __adcc_stop_in_fortran(file ? file : "Fortran", line, message);
}

HELPER void set_derived_type(descriptor *d, const struct derived_type *type) {
  if (d->extra & HAS_ADDENDUM) *(const struct derived_type **)&d->dim[d->rank] = type;
}

HELPER void take_type(descriptor *to, const descriptor *from) {
  to->bytes = from->bytes, to->type = from->type;
  set_derived_type(to, derived_type_of(from));
}

HELPER void establish(descriptor *d, int rank, bool has_addendum) {
  d->base = NULL, d->version = DESCRIPTOR_VERSION, d->rank = rank, d->attribute = ALLOCATABLE, d->extra = has_addendum;
}

HELPER void set_bounds(dimension *dim, int64_t lower, int64_t extent) {
  dim->lower = extent > 0 ? lower : 1, dim->extent = extent > 0 ? extent : 0;
}

/* Makes the strides contiguous, and returns the size in bytes. */
HELPER int64_t set_strides(descriptor *d) {
  int64_t bytes = d->bytes;
  EACH_DIMENSION(k, d->rank, d->dim[k].stride = bytes; bytes *= d->dim[k].extent);
  return bytes;
}

HELPER bool is_text(const descriptor *d) { return d->type == CHARACTER || d->type == CHARACTER2 || d->type == CHARACTER4; }

/* Writes blanks of a text's kind, or else zeros. */
HELPER void pad(const descriptor *like, char *at, int64_t bytes) {
  __builtin_memset(at, like->type == CHARACTER ? ' ' : 0, bytes);
  if (like->type == CHARACTER2 || like->type == CHARACTER4)
    for (int64_t i = 0; i < bytes; i += like->type == CHARACTER2 ? 2 : 4) at[i] = ' ';
}

HELPER int64_t integer_at(const descriptor *d, int64_t number) {
  const char *at = element(d, number);
  return d->bytes == 4 ? *(int32_t *)at : d->bytes >= 8 ? *(int64_t *)at : d->bytes == 2 ? *(int16_t *)at : *(int8_t *)at;
}
