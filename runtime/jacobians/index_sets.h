/* Sets of input indices, by number. 0 is the empty set, and i + 1 holds just the input i.
 *
 * A small set is a sorted list. A larger one only names the two sets that it unites, so that a union takes constant
 * time however long a sum grows, and its members are only listed if it turns out to be a result. */
#pragma once
#include "memory.h"

struct index_sets {
  const char *position;
  uint32_t inputs;
  bool only_counts; /* each union gets the next number, and goes into the checksum */
  uint32_t *words; /* the sets with several members; the number of one is inputs + 1 + its place here */
  size_t count, capacity;
  int lock; /* the function may have parallel regions */
  uint64_t checksum;
};

/* The first word of a set is the length of its list, or PAIR. Then come the two sets, and a mark for listing. */
enum { PAIR = 0, PAIR_WORDS = 4, LONGEST_LIST = 32 };

SHARED uint64_t extended(uint64_t checksum, uint32_t left, uint32_t right) {
  checksum = (checksum ^ ((uint64_t)left << 32 | right)) * 0x9e3779b97f4a7c15u;
  return checksum ^ checksum >> 29;
}

SHARED void free_sets(struct index_sets *s) { free(s->words); }

/* `single` is room for a set that has no words of its own. */
SHARED uint32_t *words_of(struct index_sets *s, uint32_t set, uint32_t single[2]) {
  if (set > s->inputs) return s->words + (set - s->inputs - 1);
  single[0] = 1, single[1] = set - 1;
  return single;
}

/* Lists one set after the other, once no more are made. */
struct lister {
  struct index_sets *sets;
  uint32_t *seen, *pending, round;
};

SHARED struct lister lister_of(struct index_sets *s) {
  return (struct lister){s, ZEROS(s->position, uint32_t, s->inputs), NEW(s->position, uint32_t, s->count / PAIR_WORDS + 1), 0};
}

/* Writes the members in no order, and returns their count. */
SHARED size_t list_members(struct lister *l, uint32_t set, int *members) {
  size_t count = 0, pending = set != 0;
  uint32_t round = ++l->round;
  for (l->pending[0] = set; pending;) {
    uint32_t single[2], *words = words_of(l->sets, l->pending[--pending], single);
    if (*words == PAIR && words[3] != round)
      words[3] = round, l->pending[pending++] = words[1], l->pending[pending++] = words[2];
    for (uint32_t i = 1; i <= *words; i++)
      if (l->seen[words[i]] != round) l->seen[words[i]] = round, members[count++] = words[i];
  }
  return count;
}
