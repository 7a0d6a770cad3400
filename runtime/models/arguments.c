/* What a Fortran request does with its arguments before and after its entry. An outer request differentiates this. */
#include "../../c-headers/adcc/split.h"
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

/* The same for an array that was only read. */
void __adcc_argument_discard(const descriptor *d, char *packed) {
  if (d->base && !is_contiguous(d)) free(packed);
}

static void require(bool holds, const char *message) {
  if (holds) return;
  fputs(message, stderr);
  exit(1);
}

HELPER void match(const descriptor *value, const descriptor *shadow, int added_rank, const char *message) {
  bool is_alike = !value->base == !shadow->base && value->type == shadow->type && value->bytes == shadow->bytes &&
                  value->rank + added_rank == shadow->rank && derived_type_of(value) == derived_type_of(shadow);
  if (is_alike)
    EACH_DIMENSION(k, value->rank, int64_t wanted = value->dim[k].extent, given = shadow->dim[k].extent;
                   is_alike &= wanted < 0 || given < 0 || wanted == given);
  require(is_alike, message);
}

void __adcc_argument_match(const descriptor *value, const descriptor *shadow, const char *message) {
  match(value, shadow, 0, message);
}

/* The last dimension of the shadow counts the lanes. */
void __adcc_argument_match_lanes(const descriptor *value, const descriptor *shadow, const char *message, int64_t lanes) {
  if (!value->base && !shadow->base) return;
  match(value, shadow, 1, message);
  require(shadow->dim[value->rank].extent < 0 || shadow->dim[value->rank].extent == lanes, message);
}

int64_t __adcc_argument_lane_bytes(const descriptor *shadow) {
  int64_t bytes = shadow->bytes;
  EACH_DIMENSION(k, shadow->rank - 1, bytes *= shadow->dim[k].extent);
  return bytes;
}

int64_t __adcc_argument_reals(const descriptor *d, int64_t size, const char *message) {
  bool is_expected = size == 4 ? d->type == REAL4 || d->type == COMPLEX4 : d->type == REAL8 || d->type == COMPLEX8;
  require(is_expected && element_count(d) >= 0, message);
  return element_count(d) * (d->type >= COMPLEX4 ? 2 : 1);
}

void __adcc_argument_shape(const descriptor *d, int64_t rows, int64_t columns, const char *message) {
  require(d->rank == 2 ? d->dim[0].extent == rows && d->dim[1].extent == columns : element_count(d) == rows * columns, message);
}

int64_t __adcc_argument_bytes(const descriptor *d, const char *message) {
  require(d->base && is_contiguous(d) && element_count(d) >= 0 && d->type >= REAL4 && d->type <= LAST_NUMBER, message);
  return element_count(d) * d->bytes;
}

void __adcc_argument_in_place(const descriptor *d, const char *message) { require(!d->base || is_contiguous(d), message); }

/* A variable of the type ad_pullback holds one of C's, or null. */
void __adcc_argument_pull_back(ad_pullback **p, const char *message) { require(*p, message), ad_pull_back(*p, 0); }
void __adcc_argument_release(ad_pullback **p) { ad_release(*p), *p = NULL; }

void __adcc_argument_require(int holds, const char *message) { require(holds, message); }
