/* What a driver knows about the runs of its function, which make one call together. `watch/` in the engine has the code
 * report to it.
 *
 * The analyses take the functions named __adcc_watch_ to move nothing that has a derivative. All that does is plain
 * code, so that an outer request puts its own derivatives back too. */
#pragma once
#include "memory.h"

/* What the first run has not told, as `watch/calls.rs` numbers it. */
enum {
  UNSURVEYED = 1, /* the function may have effects that cannot be seen, so there was no survey */
  UNRECORDED = 2, /* and what it writes cannot be put back safely */
  THREADED = 4,
};

/* The addresses that the function has used through a marked pointer, and those that have room in its shadow. */
struct reach { uintptr_t low, high, least, most; };

/* Some memory, as it was before the first run wrote it. */
struct contents {
  struct contents *older;
  char *start;
  size_t bytes;
  char copy[];
};

/* Each byte has a state. A block that is still allocated starts with BLOCK, plus the number of its deallocator. */
enum { UNTOUCHED, SAVED, FRESH, BLOCK, DEALLOCATORS = 3 };
struct page {
  struct page *next_alike, *older;
  uintptr_t start;
  bool has_blocks;
  unsigned char states[PAGE];
};

struct watch {
  const char *position;
  struct reach reach[2]; /* of the inputs and of the outputs */
  uintptr_t y, y_bytes;  /* the driver puts these back itself */
  struct contents *newest;
  bool is_first, is_last, has_returned;
  int doubts, pauses, lock;
  const char *doubted; /* the position of their cause */
  struct page **table, *pages, *recent;
  size_t capacity, count;
  void (*deallocators[DEALLOCATORS])(void *);
  char *answers; /* what generators, clocks and files said in the first run */
  size_t answered, room, repeated;
};

OUTLINE __attribute__((cold)) _Noreturn SHARED void fail_in_doubt(const struct watch *w, const char *message, const char *help) {
  STOP("%s: error: %s\n%s: note: adcc cannot see or take back the effects of this\nhelp: %s\n", w->position, message, w->doubted, help);
}

/* The count of requests that differentiate the caller, plus the argument. */
__attribute__((const, nothrow)) int __adcc_order(int);

/* What a run has left allocated is lost once the pointers to it are put back. */
OUTLINE SHARED void __adcc_watch_rewind(struct watch *w, bool may_free) {
  w->repeated = 0;
  for (struct page *page = w->pages; page; page->has_blocks = false, page = page->older)
    for (size_t at = 0; page->has_blocks && at < PAGE; at++) {
      if (page->states[at] < BLOCK) continue;
      if (may_free) w->deallocators[page->states[at] - BLOCK]((void *)(page->start + at));
      page->states[at] = FRESH;
    }
  w->has_returned = false;
}

OUTLINE SHARED void __adcc_watch_close(struct watch *w) {
  for (struct page *page = w->pages, *older; page; page = older) older = page->older, free(page);
  free(w->table), free(w->answers);
}

/* Before each run but the first. The reverse sweep of an outer request may still read the blocks of earlier ones. */
SHARED void put_back(struct watch *w) {
  for (const struct contents *saved = w->newest; saved; saved = saved->older) memcpy(saved->start, saved->copy, saved->bytes);
  __adcc_watch_rewind(w, !__adcc_order(0));
}

SHARED void close_watch(struct watch *w) {
  for (struct contents *saved = w->newest, *older; saved; saved = older) older = saved->older, free(saved);
  __adcc_watch_close(w);
}
