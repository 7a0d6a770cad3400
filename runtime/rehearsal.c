/* Checks that an iteration writes each element of a work array before it reads it, and measures the array. */
#include "runtime.h"

/* Copies of a larger array for every lane would not stay in the cache. */
enum { MOST_ELEMENTS = 1 << 14 };

/* Generated code keeps this on the stack and starts it as zeros. */
struct rehearsal {
  size_t bytes, has_failed;
  uint64_t written[MOST_ELEMENTS / 64];
};
_Static_assert(sizeof(struct rehearsal) == 258 * 8, "the engine reserves 258 words");

INLINE void __adcc_rehearse(struct rehearsal *r, size_t offset, size_t size, bool writes) {
  size_t index = offset / size % MOST_ELEMENTS;
  uint64_t *word = &r->written[index / 64], bit = (uint64_t)1 << index % 64;
  if (index * size != offset || !(writes || *word & bit)) r->has_failed = true;
  if (!writes) return;
  *word |= bit;
  if (r->bytes < offset + size) r->bytes = offset + size;
}

/* What the lanes' copies take, in whole cache lines, or 0 if the rehearsal failed. */
INLINE size_t __adcc_rehearsed_bytes(const struct rehearsal *r, size_t lanes) {
  return r->has_failed ? 0 : (r->bytes * lanes + 64) & -64;
}
