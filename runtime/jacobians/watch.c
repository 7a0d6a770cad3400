/* What the runs of a driver's function call, to say what they are about to do. */
#include "watch.h"
#include "../descriptor.h"

#define COLD OUTLINE __attribute__((cold))

void __adcc_watch_doubt(struct watch *w, int doubts, const char *position) { w->doubts = doubts, w->doubted = position; }

/* The reach of the marked pointers. */

COLD static void widen(struct watch *w, struct reach *r, uintptr_t low, uintptr_t high) {
  if (low < r->least || high > r->most)
    fail_in_doubt(w, "the function goes far beyond the marked elements, and cannot be run beforehand to find how far",
                  "mark the whole array, or pass the rest as another argument");
  lock(&w->lock);
  if (low < r->low) r->low = low;
  if (high > r->high) r->high = high;
  unlock(&w->lock);
}

INLINE void __adcc_watch_reach(struct watch *w, int array, const char *start, size_t bytes) {
  struct reach *r = &w->reach[array];
  uintptr_t low = (uintptr_t)start, high = low + bytes;
  if (bytes && (low < r->low || high > r->high)) widen(w, r, low, high);
}

/* For an address that may as well lie in another object. The base that it is computed from tells which. */
INLINE void __adcc_watch_reach_from(struct watch *w, int array, const char *start, size_t bytes, const char *base) {
  if (w->reach[array].low <= (uintptr_t)base && (uintptr_t)base < w->reach[array].high) __adcc_watch_reach(w, array, start, bytes);
}

/* The states of bytes. These need the lock. */

static struct page **bucket_of(struct watch *w, uintptr_t start) {
  return &w->table[(start * 0x9e3779b97f4a7c15u >> 32) & (w->capacity - 1)];
}

static void enter(struct watch *w, struct page *page) {
  struct page **bucket = bucket_of(w, page->start);
  page->next_alike = *bucket, *bucket = page;
}

static struct page *page_of(struct watch *w, uintptr_t address) {
  if (w->count == w->capacity) {
    free(w->table);
    w->capacity = w->capacity ? 4 * w->capacity : 16, w->table = ZEROS(w->position, struct page *, w->capacity);
    for (struct page *page = w->pages; page; page = page->older) enter(w, page);
  }
  struct page *page = *bucket_of(w, address & -PAGE);
  while (page && page->start != (address & -PAGE)) page = page->next_alike;
  if (!page) {
    page = checked(w->position, calloc(1, sizeof *page));
    page->start = address & -PAGE, page->older = w->pages, w->pages = page, w->count++;
    enter(w, page);
  }
  __atomic_store_n(&w->recent, page, __ATOMIC_RELEASE);
  return page;
}

static unsigned char *state_of(struct watch *w, const void *address) {
  return &page_of(w, (uintptr_t)address)->states[(uintptr_t)address % PAGE];
}

/* Returns whether any of the bytes was untouched. */
static bool set_states(struct watch *w, const char *start, size_t bytes, int state) {
  bool was_untouched = false;
  for (size_t done = 0, count; done < bytes; done += count) {
    size_t rest = PAGE - (uintptr_t)(start + done) % PAGE;
    unsigned char *states = state_of(w, start + done);
    count = least(bytes - done, rest);
    was_untouched |= memchr(states, UNTOUCHED, count) != NULL;
    memset(states, state, count);
  }
  return was_untouched;
}

/* Writes. */

static bool is_touched_lately(struct watch *w, uintptr_t start, size_t bytes) {
  const struct page *page = __atomic_load_n(&w->recent, __ATOMIC_ACQUIRE);
  if (!page || bytes > 16 || start - page->start > PAGE - bytes) return false;
  while (bytes && page->states[start - page->start + bytes - 1]) bytes--;
  return !bytes;
}

/* Whether these bytes must be saved. If so, the caller holds the lock. One write lies within one object. */
OUTLINE bool __adcc_watch_claim(struct watch *w, const char *start, size_t bytes) {
  if (!start || w->pauses || w->has_returned || is_touched_lately(w, (uintptr_t)start, bytes)) return false;
  lock(&w->lock);
  if (*state_of(w, start) < FRESH && set_states(w, start, bytes, SAVED)) return true;
  return unlock(&w->lock), false;
}

OUTLINE void __adcc_watch_unlock(struct watch *w) { unlock(&w->lock); }

OUTLINE static void save(struct watch *w, char *start, size_t bytes) {
  if (!__adcc_watch_claim(w, start, bytes)) return;
  struct contents *saved = checked(w->position, malloc(sizeof *saved + bytes));
  saved->older = w->newest, saved->start = start, saved->bytes = bytes;
  memcpy(saved->copy, start, bytes);
  w->newest = saved;
  __adcc_watch_unlock(w);
}

INLINE void __adcc_save_contents(struct watch *w, char *start, size_t bytes) {
  uintptr_t offset = (uintptr_t)start - w->y;
  if (!w->is_last && (offset > w->y_bytes || bytes > w->y_bytes - offset)) save(w, start, bytes);
}

/* The same, under the name that hides it from the driver's own requests. */
INLINE void __adcc_watch_write(struct watch *w, char *start, size_t bytes) { __adcc_save_contents(w, start, bytes); }

/* Memory that a run makes is not put back. A block that `deallocate` frees has this number among the deallocators. */
OUTLINE void __adcc_watch_fresh(struct watch *w, char *start, size_t bytes, int number, void (*deallocate)(void *)) {
  if (!start || w->is_last || w->has_returned) return;
  lock(&w->lock);
  set_states(w, start, bytes, w->pauses ? UNTOUCHED : FRESH);
  if (deallocate && !w->pauses)
    *state_of(w, start) = BLOCK + number, w->recent->has_blocks = true, w->deallocators[number] = deallocate;
  unlock(&w->lock);
}

/* Only the last run frees what was there before the first. */
OUTLINE bool __adcc_watch_may_free(struct watch *w, void *block) {
  if (!block || w->is_last || w->has_returned) return true;
  lock(&w->lock);
  unsigned char *state = state_of(w, block);
  bool is_fresh = *state >= FRESH;
  if (is_fresh) *state = FRESH;
  unlock(&w->lock);
  return is_fresh || w->pauses;
}

/* A reverse sweep may run a loop again from its checkpoints, which tells nothing new. */
void __adcc_watch_return(struct watch *w) { w->has_returned = true; }

/* What happens during a pause happens once, and stays. */
void __adcc_watch_pause(struct watch *w, int change) { w->pauses += change; }

/* Calls that only the first run makes. */

INLINE bool __adcc_watch_is_first(struct watch *w) { return w->is_first || w->pauses; }

OUTLINE void __adcc_watch_answer(struct watch *w, void *answer, size_t bytes) {
  if (!answer || w->pauses || (w->is_first && w->is_last)) return;
  if (w->is_first) {
    if (w->answered + bytes > w->room) w->answers = checked(w->position, realloc(w->answers, w->room = 2 * w->room + bytes));
    memcpy(w->answers + w->answered, answer, bytes), w->answered += bytes;
  } else {
    if (w->repeated + bytes > w->answered) fail(w->position, "the function takes another path each time that it runs");
    memcpy(answer, w->answers + w->repeated, bytes), w->repeated += bytes;
  }
}

/* For an array of Fortran's. */
OUTLINE void __adcc_watch_answer_elements(struct watch *w, const descriptor *array) {
  for (int64_t i = 0, count = element_count(array); i < count; i++) __adcc_watch_answer(w, element(array, i), array->bytes);
}

INLINE void __adcc_save_elements(struct watch *w, const descriptor *array) {
  for (int64_t i = 0, count = element_count(array); i < count; i++) __adcc_save_contents(w, element(array, i), array->bytes);
}

void __adcc_watch_write_elements(struct watch *w, const descriptor *array) { __adcc_save_elements(w, array); }
