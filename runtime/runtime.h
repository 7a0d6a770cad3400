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
  struct mirror *mirror;     /* stands in for the planes VALUES and LINKS of the map, in the requests that have one */
  size_t partial_words;      /* adjoints of which only some bytes have arrived */
  const char *if_partial;    /* what to say if the others never do */
  size_t budget, tape_limit; /* 0 unless --ad-memory sets them */
  const char *over_budget;   /* what to say when the tape cannot grow */
  struct replay *replay;     /* of the latest loop that is reversed from checkpoints */
  /* Each thread of a parallel region has a context of its own, whose parent is the request's. */
  struct context *parent, *next_thread;
  struct thread *thread;
  struct team *team;
  void (*end_team)(struct context *);
  int lock, map_lock; /* of the lists, and of the map */
  struct undone *undone;
  void (*keep_for_redo)(struct context *, char *start, size_t bytes); /* if the reverse sweep undoes stores */
  const char *frame; /* the stack below this belongs to calls that return */
  int has_misaligned; /* whether the plane MISALIGNED has a mark */
  bool has_seeds;     /* behind the pointers in marked memory, as far as the request has gone there */
  bool has_taken_seeds; /* the target has seen to all of those */
  bool is_guarded;      /* against an error that leaves the request */
  struct relinked *relinked;
  struct marks *marks;
  uintptr_t gap, gap_bytes; /* a range that holds none of them */
  struct arrival *arrivals; /* the shadows in which the doubt of a tie may end up */
  struct keepsake *keepsakes;
};
_Static_assert(sizeof(struct context) == 30 * 8, "the engine reserves 30 words");

/* Where a tape stood when the first reverse sweep of a record began. */
struct first_sweep {
  struct chunk *chunk;
  char *top;
  bool has_begun;
};
_Static_assert(sizeof(struct first_sweep) == 3 * 8, "the engine reserves 3 words");

/* Begins something that a library's rule keeps until the request ends. */
struct keepsake {
  struct keepsake *next;
  void (*drop)(struct keepsake *);
};

/* The map keeps several things about an address apart. Forward mode uses VALUES for pointers too. */
enum plane { VALUES, LINKS, PARTS, PART_MASKS, POOLED, MISALIGNED };
enum { PAGE = 4096 };

_Noreturn void __adcc_stop(const char *message);
char *__adcc_map_at(struct context *, int plane, const void *address);
bool __adcc_map_may_hold(struct context *, const void *address);
void *__adcc_shadow_new(struct context *, size_t bytes);
void __adcc_shadow_free(char *shadow);
void __adcc_limit_tape(struct context *, size_t bytes);
size_t __adcc_tape_used(const struct context *), __adcc_tape_room(struct context *);
char *__adcc_push(struct context *, int site, size_t bytes), *__adcc_pop(struct context *, int site, size_t bytes);
void __adcc_rewind_tape(struct context *, size_t used);
typedef void deallocator(void *block, size_t size, size_t alignment);
void __adcc_defer(struct context *, deallocator *, void *block, size_t size, size_t alignment);
void __adcc_replay_touch(struct context *, void *address, size_t bytes);
bool __adcc_replay_is_rerunning(struct context *), __adcc_replay_yield(struct context *);
void __adcc_reset(struct context *), __adcc_release(struct context *);

static inline struct context *request_of(struct context *c) {
  while (c->parent) c = c->parent;
  return c;
}

static inline size_t least(size_t a, size_t b) { return a < b ? a : b; }

int sched_yield(void);

/* There may be more threads than cores, so a long wait gives its core away. */
static inline void wait_a_little(unsigned *tries) {
  if (++*tries > 1000) sched_yield();
}

static inline void lock(int *word) {
  for (unsigned tries = 0; __atomic_exchange_n(word, 1, __ATOMIC_ACQUIRE);)
    while (__atomic_load_n(word, __ATOMIC_RELAXED)) wait_a_little(&tries);
}

static inline void unlock(int *word) { __atomic_store_n(word, 0, __ATOMIC_RELEASE); }
