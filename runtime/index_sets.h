/* Sets of input indices, by number. 0 is the empty set, and i + 1 holds just the input i. */
#pragma once
#include "runtime.h"

struct index_sets {
  uint32_t inputs;
  uint32_t *words; /* the sets with several members; the number of one is inputs + 1 + its place here */
  size_t count, capacity;
  uint32_t *seen, *pending, round; /* for listing members */
  const char *overflow;            /* what to say when the numbers run out */
};

uint32_t __adcc_sets_union(struct index_sets *, uint32_t, uint32_t);
/* Writes the members in no order and returns their count. No union may follow. */
size_t __adcc_sets_list(struct index_sets *, uint32_t set, int *members);
void __adcc_sets_free(struct index_sets *);
