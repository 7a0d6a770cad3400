/* What a Fortran request does with its arguments before and after its entry. An outer request differentiates this. */
#include "../descriptor.h"

#include <stdio.h>

char *__adcc_argument_copy(const descriptor *d) {
  char *copy = new_block(element_count(d) * d->bytes);
  gather(copy, d);
  return copy;
}

/* The elements in contiguous memory. The last extent of an assumed-size array is negative. */
char *__adcc_argument_pack(const descriptor *d) { return !d->base || is_contiguous(d) ? d->base : __adcc_argument_copy(d); }

void __adcc_argument_unpack(const descriptor *d, char *packed) {
  if (!d->base || is_contiguous(d)) return;
  scatter(d, packed);
  free(packed);
}

static void require(bool holds, const char *message) {
  if (holds) return;
  fputs(message, stderr);
  exit(1);
}

void __adcc_argument_match(const descriptor *value, const descriptor *shadow, const char *message) {
  bool is_alike = !value->base == !shadow->base && value->type == shadow->type && value->bytes == shadow->bytes &&
                  value->rank == shadow->rank && derived_type_of(value) == derived_type_of(shadow);
  if (is_alike)
    EACH_DIMENSION(k, value->rank, int64_t wanted = value->dim[k].extent, given = shadow->dim[k].extent;
                   is_alike &= wanted < 0 || given < 0 || wanted == given);
  require(is_alike, message);
}

int64_t __adcc_argument_bytes(const descriptor *d, const char *message) {
  require(d->base && is_contiguous(d) && element_count(d) >= 0 && d->type >= REAL4 && d->type <= LAST_NUMBER, message);
  return element_count(d) * d->bytes;
}

void __adcc_argument_require(int holds, const char *message) { require(holds, message); }
