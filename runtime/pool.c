/* The heap of a replayed loop. A rerun must get the blocks, and the shadows, that the first run got.
 *
 * So a freed block is kept for the next allocation of its kind, and what decides that choice is noted as part of the
 * loop's state, which a checkpoint puts back. The blocks come from the program's own allocator, and may outlive the
 * request. */
#include "runtime.h"

#include <string.h>

typedef void *allocator(size_t, size_t, size_t);

struct pooled {
  struct { struct pooled *next_free; size_t is_free; } state;
  struct pooled *younger;
  struct kind *kind;
  void *block;
  char *shadows;
  deallocator *release;
  size_t size, alignment;
};

struct kind {
  /* `unused` is the oldest block that has not been handed out yet in this run. */
  struct { struct pooled *free, **unused; } state;
  struct pooled *oldest;
  struct kind *next;
  size_t bytes;
};

static struct pooled **entry_of(struct context *c, const void *block) {
  return (struct pooled **)__adcc_map_at(c, POOLED, block);
}

static void release_free_blocks(void *kind, size_t size, size_t alignment) {
  (void)size, (void)alignment;
  for (struct pooled *p = ((struct kind *)kind)->oldest; p; p = p->younger)
    if (p->state.is_free) p->release(p->block, p->size, p->alignment);
}

static struct kind *kind_of(struct context *c, size_t site, size_t bytes) {
  struct kind **link = (struct kind **)entry_of(c, (const void *)(site * sizeof *link));
  while (*link && (*link)->bytes != bytes) link = &(*link)->next;
  if (*link) return *link;
  struct kind *kind = *link = __adcc_shadow_new(c, sizeof *kind);
  *kind = (struct kind){.state.unused = &kind->oldest, .bytes = bytes};
  __adcc_defer(c, release_free_blocks, kind, 0, 0);
  return kind;
}

OUTLINE void *__adcc_pool_take(struct context *c, size_t site, size_t bytes, bool zeroes, allocator *allocate, size_t first,
                               size_t second, size_t third) {
  if (!c->replay) return allocate(first, second, third);
  struct kind *kind = kind_of(c, site, bytes);
  __adcc_replay_touch(c, &kind->state, sizeof kind->state);
  struct pooled *p = kind->state.free ? kind->state.free : *kind->state.unused;
  if (!p) {
    void *block = allocate(first, second, third);
    if (!block) return NULL;
    p = *entry_of(c, block) = *kind->state.unused = __adcc_shadow_new(c, sizeof *p);
    p->kind = kind, p->block = block;
  }
  if (kind->state.free) kind->state.free = p->state.next_free;
  else kind->state.unused = &p->younger;
  __adcc_replay_touch(c, &p->state, sizeof p->state);
  p->state.is_free = false;
  if (zeroes) __adcc_replay_touch(c, p->block, bytes), memset(p->block, 0, bytes);
  return p->block;
}

/* It holds no adjoints when the block is handed out, since the reverse of that clears it. */
OUTLINE char *__adcc_pool_shadow(struct context *c, void *block, size_t bytes, size_t lane, size_t lanes) {
  if (!c->replay) return memset(__adcc_push(c, 0, bytes), 0, bytes);
  struct pooled *p = block ? *entry_of(c, block) : NULL;
  size_t each = (bytes + 15) & -16;
  if (!p) return __adcc_shadow_new(c, bytes);
  if (!p->shadows) p->shadows = __adcc_shadow_new(c, each * lanes);
  return p->shadows + each * lane;
}

OUTLINE void __adcc_pool_unshadow(struct context *c, char *shadow, size_t bytes) {
  c->replay ? memset(shadow, 0, bytes) : __adcc_pop(c, 0, bytes);
}

/* Any other block that may still be read or put back is freed when the request ends. */
OUTLINE void __adcc_pool_give(struct context *c, deallocator *release, void *block, size_t size, size_t alignment, bool is_read_later) {
  if (!c->replay && !is_read_later) return release(block, size, alignment);
  struct pooled *p = c->replay && block ? *entry_of(c, block) : NULL;
  if (!p && block && !__adcc_replay_is_rerunning(c)) __adcc_defer(c, release, block, size, alignment);
  if (!p) return;
  __adcc_replay_touch(c, &p->state, sizeof p->state), __adcc_replay_touch(c, &p->kind->state, sizeof p->kind->state);
  p->release = release, p->size = size, p->alignment = alignment;
  p->state.is_free = true, p->state.next_free = p->kind->state.free, p->kind->state.free = p;
}
