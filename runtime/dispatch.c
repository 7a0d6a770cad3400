/* Finds a function's address in the table of an indirect call's targets. */
#include "runtime.h"

/* Where some addresses were last found. Each is checked before it is believed, so threads and tables can share them. */
enum { HINT_BITS = 10 };
__attribute__((weak, visibility("hidden"))) uint32_t __adcc_places_1[1 << HINT_BITS];

/* Counts from 1. An address that is not there has the place 0. */
OUTLINE uint32_t __adcc_place_in_table(void *const *table, size_t count, void *address) {
  uint32_t *hint = &__adcc_places_1[((uintptr_t)address + ((uintptr_t)table << 20)) * 0x9e3779b97f4a7c15u >> (64 - HINT_BITS)];
  uint32_t place = __atomic_load_n(hint, __ATOMIC_RELAXED);
  if (place < count && table[place] == address) return place + 1;
  for (place = 0; place < count; place++)
    if (table[place] == address) return __atomic_store_n(hint, place, __ATOMIC_RELAXED), place + 1;
  return 0;
}
