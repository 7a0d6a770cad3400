/* What a request for dependence calls in place of adding two tangents. */
#include "index_sets.h"

/* Such a request runs its parallel regions on one thread, so the unions come in one order. */
static uint32_t count_union(struct index_sets *s, uint32_t left, uint32_t right) {
  s->checksum = extended(s->checksum, left, right);
  return s->inputs + ++s->count;
}

static uint32_t unite(struct index_sets *s, uint32_t left, uint32_t right) {
  if (!left || left == right) return right;
  if (!right) return left;
  if (s->only_counts) return count_union(s, left, right);
  size_t needed = s->count + 2 * LONGEST_LIST + 1;
  if (needed + s->inputs >= UINT32_MAX) fail(s->position, "the function makes too many sums for its pattern to be found");
  if (needed > s->capacity)
    s->words = checked(s->position, realloc(s->words, (s->capacity = 2 * needed) * sizeof *s->words));

  uint32_t singles[2][2], *one = words_of(s, left, singles[0]), *other = words_of(s, right, singles[1]);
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
  else made[0] = PAIR, made[1] = left, made[2] = right, made[3] = 0, s->count += PAIR_WORDS;
  return number;
}

OUTLINE static uint32_t unite_under_lock(struct index_sets *s, uint32_t left, uint32_t right) {
  lock(&s->lock);
  uint32_t set = unite(s, left, right);
  unlock(&s->lock);
  return set;
}

uint32_t __adcc_sets_union(struct index_sets *s, uint32_t left, uint32_t right) {
  if (!left || !right || left == right) return left ? left : right;
  return s->only_counts ? count_union(s, left, right) : unite_under_lock(s, left, right);
}

/* In place of an atomic addition. */
void __adcc_sets_add(struct index_sets *s, uint32_t set, uint32_t *shadow) {
  lock(&s->lock);
  *shadow = unite(s, *shadow, set);
  unlock(&s->lock);
}

/* For the shadows of a rule's arrays, whose reals are `size` bytes apart. */
uint32_t __adcc_sets_read(struct index_sets *s, uint32_t set, const char *shadow, size_t bytes, size_t size) {
  uint32_t next;
  for (size_t at = 0; at < bytes; at += size) memcpy(&next, shadow + at, sizeof next), set = __adcc_sets_union(s, set, next);
  return set;
}

void __adcc_sets_write(uint32_t set, char *shadow, size_t bytes, size_t size) {
  for (size_t at = 0; at < bytes; at += size) memset(shadow + at, 0, size), memcpy(shadow + at, &set, sizeof set);
}
