/* flang's array descriptor, as LLVM 22 lays it out. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define HELPER static inline __attribute__((always_inline, unused))

enum { MOST_DIMENSIONS = 15, DESCRIPTOR_VERSION = 20240719, HAS_ADDENDUM = 1 };
enum attribute { PLAIN, POINTER, ALLOCATABLE };
enum type_code { REAL4 = 27, REAL8, COMPLEX4 = 34, COMPLEX8, LAST_NUMBER = 38, CHARACTER = 40, DERIVED = 42, CHARACTER2, CHARACTER4 };

typedef struct {
  int64_t lower, extent, stride; /* the stride is in bytes */
} dimension;

/* With an addendum, the address of the derived type's description follows the last dimension. */
typedef struct {
  char *base;
  int64_t bytes; /* of one element */
  int32_t version;
  uint8_t rank;
  int8_t type;
  uint8_t attribute, extra;
  dimension dim[];
} descriptor;

HELPER const struct derived_type *derived_type_of(const descriptor *d) {
  return d->extra & HAS_ADDENDUM ? *(const struct derived_type *const *)&d->dim[d->rank] : NULL;
}

/* Applies a statement to each dimension. The first two need no loop, so a descriptor of known low rank dissolves. */
#define EACH_DIMENSION(k, rank, ...)                        \
  do {                                                      \
    int rank_ = (rank);                                     \
    if (rank_ > 0) { const int k = 0; __VA_ARGS__; }        \
    if (rank_ > 1) { const int k = 1; __VA_ARGS__; }        \
    if (rank_ > 2)                                          \
      for (int k = 2; k < rank_; k++) { __VA_ARGS__; }      \
  } while (0)

HELPER int64_t element_count(const descriptor *d) {
  int64_t count = 1;
  EACH_DIMENSION(k, d->rank, count *= d->dim[k].extent);
  return count;
}

HELPER bool is_contiguous(const descriptor *d) {
  int64_t bytes = d->bytes;
  bool adjacent = true;
  EACH_DIMENSION(k, d->rank, adjacent &= (d->dim[k].extent == 1) | (d->dim[k].stride == bytes); bytes *= d->dim[k].extent);
  return adjacent | (bytes == 0);
}

/* The element with this number in array element order. A scalar stands for every element. */
HELPER char *element(const descriptor *d, int64_t number) {
  int64_t offset = 0;
  int rank = d->rank;
  EACH_DIMENSION(k, rank, bool is_last = k == rank - 1; int64_t extent = is_last ? 1 : d->dim[k].extent;
                 offset += (is_last ? number : number % extent) * d->dim[k].stride; number /= extent);
  return d->base + offset;
}

/* Unlike malloc, never null: that would mean "not allocated". */
HELPER char *new_block(int64_t bytes) {
  char *block = malloc(bytes > 0 ? bytes : 1);
  if (!block) abort();
  return block;
}

/* Copies bytes in rising order. Reals move as reals, which tells the engine where they lie. */
HELPER void move(int type, char *to, const char *from, int64_t bytes) {
  if (type == REAL8 || type == COMPLEX8)
    for (int64_t i = 0; i < bytes >> 3; i++) ((double *)to)[i] = ((const double *)from)[i];
  else if (type == REAL4 || type == COMPLEX4)
    for (int64_t i = 0; i < bytes >> 2; i++) ((float *)to)[i] = ((const float *)from)[i];
  else __builtin_memmove(to, from, bytes);
}

HELPER void move_element(const descriptor *like, char *to, const char *from) {
  if (like->type == REAL8) *(double *)to = *(const double *)from;
  else move(like->type, to, from, like->bytes);
}

/* Applies a statement to each element and its number. Only the start of each column takes divisions. */
#define EACH_ELEMENT(d, at, number, ...)                                                                          \
  do {                                                                                                            \
    int64_t rows_ = (d)->rank ? (d)->dim[0].extent : 1, stride_ = (d)->rank ? (d)->dim[0].stride : 0;             \
    for (int64_t first_ = 0, count_ = element_count(d); first_ < count_; first_ += rows_) {                       \
      char *column_ = element(d, first_);                                                                         \
      for (int64_t row_ = 0; row_ < rows_; row_++) {                                                              \
        char *at = column_ + row_ * stride_;                                                                      \
        int64_t number = first_ + row_;                                                                           \
        __VA_ARGS__;                                                                                              \
      }                                                                                                           \
    }                                                                                                             \
  } while (0)

HELPER void gather(char *to, const descriptor *from) {
  EACH_ELEMENT(from, at, i, move_element(from, to + i * from->bytes, at));
}

HELPER void scatter(const descriptor *to, const char *from) {
  EACH_ELEMENT(to, at, i, move_element(to, at, from + i * to->bytes));
}
