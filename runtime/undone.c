/* Writes that a reverse sweep takes back, and makes again at its end. This is plain code, so an outer request sees what
 * it copies. */
#include "runtime.h"

#include <stdlib.h>
#include <string.h>

struct write {
  char *start;
  size_t bytes;
};

/* Each write lies above what it wrote. */
struct undone {
  struct undone *later;
  size_t used, room;
  char writes[];
};
enum { SMALLEST_BLOCK = 4 << 10, LARGEST_BLOCK = 64 << 10 };

static size_t in_words(size_t bytes) { return (bytes + 7) & -8; }

OUTLINE static void add_block(struct context *c, size_t bytes) {
  size_t room = bytes + (c->undone ? LARGEST_BLOCK : SMALLEST_BLOCK);
  struct undone *block = malloc(sizeof *block + room);
  if (!block) __adcc_stop("adcc: error: out of memory while computing a derivative\n");
  *block = (struct undone){c->undone, 0, room};
  c->undone = block;
}

INLINE void __adcc_undone_keep(struct context *c, char *start, size_t bytes) {
  size_t needed = in_words(bytes) + sizeof(struct write);
  if (!c->undone || c->undone->room - c->undone->used < needed) add_block(c, needed);
  char *written = c->undone->writes + c->undone->used;
  memcpy(written, start, bytes);
  *(struct write *)(written + in_words(bytes)) = (struct write){start, bytes};
  c->undone->used += needed;
}

INLINE void __adcc_undone_expect(struct context *c) { c->keep_for_redo = __adcc_undone_keep; }

/* A replay has kept all that its steps write. */
INLINE void __adcc_undone_keep_store(struct context *c, char *start, size_t bytes) {
  if (!__adcc_replay_is_rerunning(c)) __adcc_undone_keep(c, start, bytes);
}

void __adcc_undone_add(struct context *c, char *start, const char *old, size_t bytes) {
  c = c->parent ?: c;
  lock(&c->lock);
  __adcc_undone_keep(c, start, bytes);
  unlock(&c->lock);
  memcpy(start, old, bytes);
}

void __adcc_undone_redo(struct context *c) {
  for (struct undone *block; (block = c->undone); c->undone = block->later, free(block))
    for (char *top = block->writes + block->used; top > block->writes;) {
      struct write write = ((struct write *)top)[-1];
      top -= in_words(write.bytes) + sizeof write;
      memcpy(write.start, top, write.bytes);
    }
}
