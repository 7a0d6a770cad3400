/* A small set is a sorted list. A larger one only names the two sets that it unites, so that a union takes constant
 * time however long a sum grows, and its members are only listed if it turns out to be a result. */
#include "index_sets.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_LIST = 32 };
/* The first word of a set is the length of its list, or this. Then come the two sets and a mark for listing. */
enum { PAIR = 0 };

static void *checked(struct index_sets *s, void *memory) {
  if (!memory) __adcc_stop(s->overflow);
  return memory;
}

static uint32_t *words_of(struct index_sets *s, uint32_t set) { return s->words + (set - s->inputs - 1); }

/* `single` is room for a set that has no words. */
static uint32_t *view(struct index_sets *s, uint32_t set, uint32_t single[2]) {
  if (set > s->inputs) return words_of(s, set);
  single[0] = 1, single[1] = set - 1;
  return single;
}

OUTLINE uint32_t __adcc_sets_union(struct index_sets *s, uint32_t left, uint32_t right) {
  if (!left || left == right) return right;
  if (!right) return left;
  size_t needed = s->count + 2 * LONGEST_LIST + 1;
  if (needed + s->inputs >= UINT32_MAX) __adcc_stop(s->overflow);
  if (needed > s->capacity) s->words = checked(s, realloc(s->words, (s->capacity = 2 * needed) * sizeof *s->words));

  uint32_t singles[2][2], *one = view(s, left, singles[0]), *other = view(s, right, singles[1]);
  uint32_t *made = s->words + s->count, length = 0, number = s->inputs + 1 + s->count;
  if (*one != PAIR && *other != PAIR) {
    for (uint32_t i = 1, j = 1; i <= *one || j <= *other;) {
      uint32_t a = i <= *one ? one[i] : UINT32_MAX, b = j <= *other ? other[j] : UINT32_MAX;
      made[++length] = a < b ? a : b, i += a <= b, j += b <= a;
    }
    if (length == *one) return left;
    if (length == *other) return right;
  }
  if (length && length <= LONGEST_LIST) made[0] = length, s->count += 1 + length;
  else made[0] = PAIR, made[1] = left, made[2] = right, made[3] = 0, s->count += 4;
  return number;
}

OUTLINE size_t __adcc_sets_list(struct index_sets *s, uint32_t set, int *members) {
  if (!s->round++) {
    s->seen = checked(s, calloc(s->inputs + 1, sizeof *s->seen));
    s->pending = checked(s, malloc((s->count / 4 + 2) * sizeof *s->pending));
  }
  size_t count = 0, pending = set != 0;
  for (s->pending[0] = set; pending;) {
    uint32_t single[2], *words = view(s, s->pending[--pending], single);
    if (*words == PAIR && words[3] != s->round)
      words[3] = s->round, s->pending[pending++] = words[1], s->pending[pending++] = words[2];
    for (uint32_t i = 1; i <= *words; i++)
      if (s->seen[words[i]] != s->round) s->seen[words[i]] = s->round, members[count++] = words[i];
  }
  return count;
}

void __adcc_sets_free(struct index_sets *s) { free(s->words), free(s->seen), free(s->pending); }
