/* The memory of a request: its tape, its shadows and its map from addresses to shadows. */
#include "stops.h"
#include "team.h"

OUTLINE __attribute__((cold)) void __adcc_stop(const char *message) { STOP("%s", message); }

INLINE void __adcc_stop_if(bool condition, const char *message) {
  if (__builtin_expect(condition, 0)) __adcc_stop(message);
}

static void *checked(void *memory) {
  if (!memory) __adcc_stop("adcc: error: out of memory while computing a derivative\n");
  return memory;
}

static void abandon(void *context) { __adcc_release(context); }

/* Comes before a request takes memory. */
static inline void guard(struct context *c) {
  if (__adcc_stop_guard && !c->is_guarded && !c->parent) c->is_guarded = true, __adcc_stop_guard(c, abandon);
}

/* The tape: a stack in chunks that never move. */

struct chunk {
  struct chunk *previous, *next;
  char *top, *end;
  size_t bytes_below; /* in use, in the chunks before */
  char data[];
};
enum { SMALLEST_CHUNK = 64 << 10, LARGEST_DOUBLING = 32 << 20 };

/* The chunks of the last request wait here for the next, which then meets no page faults. */
__attribute__((weak, visibility("hidden"))) struct chunk *__adcc_spare_tape_1;

static void free_chunks(struct chunk *chunk) {
  for (struct chunk *next; chunk; chunk = next) next = chunk->next, free(chunk);
}

static void enter(struct context *c, struct chunk *chunk) {
  c->chunk = chunk, c->begin = chunk->data, c->top = chunk->top, c->end = chunk->end;
  if (!c->budget) return;
  if (chunk->bytes_below + (c->top - c->begin) > c->tape_limit) __adcc_stop(c->over_budget);
  size_t room = (c->tape_limit - chunk->bytes_below) & -8;
  if (room < (size_t)(c->end - c->begin)) c->end = c->begin + room;
}

OUTLINE void __adcc_limit_tape(struct context *c, size_t bytes) {
  c->tape_limit = bytes;
  if (c->chunk) c->chunk->top = c->top, enter(c, c->chunk);
}

INLINE size_t __adcc_tape_used(const struct context *c) { return c->chunk ? c->chunk->bytes_below + (c->top - c->begin) : 0; }
INLINE size_t __adcc_tape_room(struct context *c) { return c->tape_limit - __adcc_tape_used(c); }

INLINE void __adcc_rewind_tape(struct context *c, size_t used) {
  if (!c->chunk) return;
  while (c->chunk->bytes_below > used) enter(c, c->chunk->previous);
  c->top = c->begin + (used - c->chunk->bytes_below);
}

INLINE void __adcc_set_budget(struct context *c, size_t bytes, const char *message) {
  c->budget = c->tape_limit = bytes, c->over_budget = message;
}

OUTLINE __attribute__((cold, preserve_most)) static void advance(struct context *c, size_t bytes) {
  struct chunk *current = (guard(c), c->chunk);
  size_t used = __adcc_tape_used(c);
  while (c->budget && bytes > c->tape_limit - used)
    if (!c->replay || !__adcc_replay_yield(c)) __adcc_stop(c->over_budget);
  struct chunk *next = current ? current->next : __atomic_exchange_n(&__adcc_spare_tape_1, NULL, __ATOMIC_ACQ_REL);
  if (!next || (size_t)(next->end - next->data) < bytes) {
    /* A checkpoint may hold links that lay in these chunks. */
    struct chunk *smaller = c->replay ? next : NULL;
    if (!smaller) free_chunks(next);
    size_t last = c->end - c->begin, size = last < LARGEST_DOUBLING ? 2 * last + SMALLEST_CHUNK : LARGEST_DOUBLING;
    if (size < bytes) size = bytes;
    next = size > PTRDIFF_MAX ? NULL : malloc(sizeof *next + size);
    if (!next && c->over_budget) __adcc_stop(c->over_budget);
    checked(next);
    *next = (struct chunk){.previous = current, .next = smaller, .end = next->data + size};
    if (smaller) smaller->previous = next;
  }
  if (current) current->top = c->top, current->next = next;
  next->top = next->data, next->bytes_below = used;
  enter(c, next);
}

OUTLINE __attribute__((cold, preserve_most)) static void retreat(struct context *c) {
  while (c->top == c->begin) enter(c, c->chunk->previous);
}

/* An array starts on a cache line, so that no vector in it straddles two. */
enum { LINE = 64 };
static inline size_t slack_for(size_t bytes) { return bytes < 4 * LINE ? 0 : LINE - 8; }
static inline char *aligned(char *start, size_t bytes) { return start + (-(uintptr_t)start & slack_for(bytes)); }

static inline void prefetch(uintptr_t start, size_t bytes) {
#pragma clang loop unroll(disable)
  for (size_t at = 0; at < bytes; at += LINE) __builtin_prefetch((const char *)(start + at), 0, 2);
}

OUTLINE __attribute__((preserve_most)) static void prefetch_by_call(uintptr_t start, size_t bytes) { prefetch(start, bytes); }

/* A loop walks several short arrays of the tape side by side, which the processor cannot foresee. So once the tape has
 * outgrown the cache, each array asks for as many bytes some way further on, in the direction in which the top moves. */
static inline void look_ahead(const struct context *c, const char *start, size_t bytes, int direction) {
  enum { DISTANCE = 12 << 10, LONGEST = 16 << 10, LARGEST_CACHED_CHUNK = 1 << 20 };
  if (slack_for(bytes) && bytes <= LONGEST && c->end - c->begin > LARGEST_CACHED_CHUNK)
    prefetch_by_call((uintptr_t)start + direction * DISTANCE, bytes);
}

/* `site` pairs a push with its pop for the analysis of an outer request. */
INLINE char *__adcc_push(struct context *c, int site, size_t bytes) {
  (void)site;
  size_t room = ((bytes + 7) & -8) + slack_for(bytes);
  if (__builtin_expect((size_t)(c->end - c->top) < room, 0)) advance(c, room);
  char *start = c->top;
  c->top = start + room;
  look_ahead(c, start, bytes, 1);
  return aligned(start, bytes);
}

INLINE char *__adcc_pop(struct context *c, int site, size_t bytes) {
  (void)site;
  if (__builtin_expect(c->top == c->begin && bytes, 0)) retreat(c);
  char *start = c->top -= ((bytes + 7) & -8) + slack_for(bytes);
  look_ahead(c, start, bytes, -1);
  return aligned(start, bytes);
}

/* A loop is about to read the `bytes` below `top`. Asks for as many again below those. */
INLINE void __adcc_prefetch_below(const char *top, size_t bytes) {
  enum { SHORTEST = 4 * LINE, LONGEST = 8 << 10 };
  if (bytes - SHORTEST <= LONGEST) prefetch((uintptr_t)top - 2 * bytes, bytes);
}

/* Zeroed blocks, in a list so that those which the program never frees end with the request. */

struct block {
  struct block *next, **from;
  struct context *owner;
  size_t size;
  _Alignas(16) char data[];
};

static void enlist(struct context *c, struct block *block) {
  guard(c), lock(&c->lock);
  block->next = c->blocks, block->from = &c->blocks, block->owner = c;
  if (block->next) block->next->from = &block->next;
  c->blocks = block;
  unlock(&c->lock);
}

OUTLINE void *__adcc_shadow_new(struct context *c, size_t bytes) {
  struct block *block = checked(bytes > PTRDIFF_MAX ? NULL : calloc(1, sizeof *block + bytes));
  block->size = bytes;
  enlist(c, block);
  return block->data;
}

OUTLINE void __adcc_shadow_free(char *shadow) {
  if (!shadow) return;
  struct block *block = (struct block *)(shadow - offsetof(struct block, data));
  lock(&block->owner->lock);
  *block->from = block->next;
  if (block->next) block->next->from = block->from;
  unlock(&block->owner->lock);
  free(block);
}

static bool holds(struct context *c, const char *shadow) {
  for (struct chunk *chunk = c->chunk; chunk; chunk = chunk->previous)
    if (chunk->data <= shadow && shadow <= chunk->end) return true;
  for (struct block *block = c->blocks; block; block = block->next)
    if (block->data <= shadow && shadow <= block->data + block->size) return true;
  return false;
}

/* Whether a shadow is the request's own rather than the user's. An empty one may come from a tape with no chunk yet. */
OUTLINE bool __adcc_owns(struct context *c, const char *shadow) {
  bool is_own = !shadow;
  for (c = c->parent ?: c; c && !is_own; c = __atomic_load_n(&c->next_thread, __ATOMIC_ACQUIRE))
    lock(&c->lock), is_own = holds(c, shadow), unlock(&c->lock);
  return is_own;
}

/* Frees that wait until the reverse sweep is over. */

struct deferred {
  struct deferred *next;
  deallocator *function;
  void *block;
  size_t size, alignment;
};

OUTLINE void __adcc_defer(struct context *c, deallocator *function, void *block, size_t size, size_t alignment) {
  struct deferred *entry = checked(malloc(sizeof *entry));
  c = c->parent ?: c;
  guard(c), lock(&c->lock);
  *entry = (struct deferred){c->deferred, function, block, size, alignment};
  c->deferred = entry;
  unlock(&c->lock);
}

/* The map holds the shadow of memory that has none of its own, page by page. Pages never move. */

struct binding {
  struct binding *next;
  const char *primal;
  char *shadow;
  size_t size;
};
struct entry {
  uintptr_t key;
  char *page;
};
struct map {
  struct binding *bindings;
  struct entry *entries;
  size_t capacity, count;
};
/* A misaligned value that starts in a page lies wholly in its shadow. */
enum { SLACK = 16 };

static struct map *map_of(struct context *c) { return c->map ? c->map : (c->map = checked(calloc(1, sizeof *c->map))); }

static struct entry *find(struct map *map, uintptr_t key) {
  for (size_t i = key * 0x9e3779b97f4a7c15u >> 32;; i++) {
    struct entry *entry = &map->entries[i & (map->capacity - 1)];
    if (!entry->page || entry->key == key) return entry;
  }
}

OUTLINE static void grow(struct map *map) {
  struct entry *old = map->entries;
  size_t capacity = map->capacity;
  map->capacity = capacity ? 4 * capacity : 16;
  map->entries = checked(calloc(map->capacity, sizeof *old));
  for (size_t i = 0; i < capacity; i++)
    if (old[i].page) *find(map, old[i].key) = old[i];
  free(old);
}

/* Makes the map find the shadow of a global, which may also be reached through a pointer that has none. */
OUTLINE void __adcc_bind(struct context *c, const char *primal, char *shadow, size_t size) {
  struct binding *binding = __adcc_shadow_new(c, sizeof *binding);
  *binding = (struct binding){map_of(c)->bindings, primal, shadow, size};
  c->map->bindings = binding;
}

static char *page_of(struct context *c, uintptr_t key);

/* A thread's map only remembers pages of the request's. */
OUTLINE static char *new_page(struct context *c, uintptr_t key) {
  if (!c->parent) return __adcc_shadow_new(c, PAGE + SLACK);
  lock(&c->parent->map_lock);
  char *page = page_of(c->parent, key);
  unlock(&c->parent->map_lock);
  return page;
}

INLINE static char *page_of(struct context *c, uintptr_t key) {
  struct map *map = map_of(c);
  if (2 * map->count >= map->capacity) grow(map);
  struct entry *entry = find(map, key);
  if (!entry->page) *entry = (struct entry){key, new_page(c, key)}, map->count++;
  return entry->page;
}

INLINE static char *bound_shadow(struct context *c, const char *address) {
  for (; c; c = c->parent)
    for (struct binding *b = c->map ? c->map->bindings : NULL; b; b = b->next)
      if ((uintptr_t)address - (uintptr_t)b->primal < b->size) return b->shadow + (address - b->primal);
  return NULL;
}

OUTLINE char *__adcc_map_at(struct context *c, int plane, const void *address) {
  char *bound = plane == VALUES ? bound_shadow(c, address) : NULL;
  uintptr_t offset = (uintptr_t)address % PAGE;
  return bound ? bound : page_of(c, (uintptr_t)address - offset + plane) + offset;
}

/* If not, the values on that page are zero, and need no room. */
OUTLINE bool __adcc_map_may_hold(struct context *c, const void *address) {
  uintptr_t key = (uintptr_t)address / PAGE * PAGE + VALUES;
  return c->parent || bound_shadow(c, address) || (c->map && c->map->count && find(c->map, key)->page);
}

/* Split mode. Where the first reverse sweep began is where each later one does. */

/* While a record is made, an error releases all of it. Afterwards it is the program's. */
INLINE void __adcc_begin_record(struct context *c, void *pullback, void (*release)(void *)) {
  if ((c->is_guarded = __adcc_stop_guard)) __adcc_stop_guard(pullback, release);
}

INLINE void __adcc_end_record(void *pullback) {
  if (__adcc_stop_unguard) __adcc_stop_unguard(pullback);
}

static void rewind_own(struct context *c, struct first_sweep *first, bool is_later) {
  if (!is_later) {
    *first = (struct first_sweep){c->chunk, c->top, true};
    return;
  }
  if (first->chunk) first->chunk->top = first->top, enter(c, first->chunk);
  for (size_t i = 0; c->map && i < c->map->capacity; i++) {
    struct entry *entry = &c->map->entries[i];
    if (entry->page && entry->key % PAGE != LINKS) __builtin_memset(entry->page, 0, PAGE + SLACK);
  }
}

/* Says whether an earlier sweep may have left adjoints behind, and clears those in the maps. */
OUTLINE bool __adcc_rewind(struct context *c, struct first_sweep *first) {
  bool is_later = first->has_begun;
  rewind_own(c, first, is_later);
  for (struct context *own = c->next_thread; own; own = own->next_thread) rewind_own(own, &own->thread->first, is_later);
  if (c->team && is_later) c->team->events = c->team->recorded_events;
  else if (c->team) c->team->recorded_events = c->team->events;
  return is_later;
}

/* The end of a request. */

/* An outer request knows an inner one's pages by address, so they must not be reused while it runs. */
OUTLINE void __adcc_hand_over(struct context *inner, struct context *outer, bool also_deferred) {
  for (struct block *block; inner->map && (block = inner->blocks);) inner->blocks = block->next, enlist(outer, block);
  outer = outer->parent ?: outer;
  lock(&outer->lock);
  for (struct deferred *entry; also_deferred && (entry = inner->deferred);)
    inner->deferred = entry->next, entry->next = outer->deferred, outer->deferred = entry;
  unlock(&outer->lock);
}

/* Returns the first chunk of the tape, which it leaves alone. */
static struct chunk *release_memory(struct context *c) {
  if (c->team) c->end_team(c);
  if (c->partial_words) __adcc_stop_later(c->if_partial);
  for (struct deferred *entry = c->deferred, *next; entry; entry = next)
    next = entry->next, entry->function(entry->block, entry->size, entry->alignment), free(entry);
  for (struct keepsake *kept = c->keepsakes, *next; kept; kept = next) next = kept->next, kept->drop(kept);
  for (struct block *block = c->blocks, *next; block; block = next) next = block->next, free(block);
  if (c->map) free(c->map->entries), free(c->map);
  struct chunk *first = c->chunk;
  while (first && first->previous) first = first->previous;
  return first;
}

/* Readies a thread's context for another request. */
OUTLINE void __adcc_reset(struct context *c) {
  struct chunk *first = release_memory(c);
  *c = (struct context){0};
  if (first) first->top = first->data, enter(c, first);
}

OUTLINE void __adcc_release(struct context *c) {
  if (c->is_guarded && __adcc_stop_unguard) __adcc_stop_unguard(c);
  struct chunk *first = release_memory(c);
  if (first) free_chunks(__atomic_exchange_n(&__adcc_spare_tape_1, first, __ATOMIC_ACQ_REL));
}
