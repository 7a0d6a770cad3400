/* What generated code calls. The engine embeds these files as bitcode and copies what a module needs into it, so a
 * compiled derivative depends on the C library alone. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define INLINE __attribute__((always_inline))
#define OUTLINE __attribute__((noinline))

/* All the state of one request. Generated code keeps it on the stack and starts it as zeros. */
struct context {
  char *top, *begin, *end; /* of the tape's current chunk */
  struct chunk *chunk;
  struct block *blocks;      /* shadows and pages that end with the request */
  struct deferred *deferred; /* the program's own blocks that the reverse sweep still reads */
  struct map *map;
  size_t partial_words; /* adjoints of which only some bytes have arrived */
  size_t budget, tape_limit; /* 0 unless --ad-memory sets them */
  const char *over_budget;   /* what to say when the tape cannot grow */
};
_Static_assert(sizeof(struct context) == 11 * 8, "the engine reserves 11 words");

/* The map keeps several things about an address apart. Forward mode uses VALUES for pointers too. */
enum plane { VALUES, LINKS, PARTS, PART_MASKS };
enum { PAGE = 4096 };

_Noreturn void __adcc_stop(const char *message);
char *__adcc_map_at(struct context *, int plane, const void *address);
void *__adcc_shadow_new(struct context *, size_t bytes);
void __adcc_shadow_free(char *shadow);
void __adcc_limit_tape(struct context *, size_t bytes);
