/* Private copies of shared adjoints.
 *
 * Threads that read the same value all add to its adjoint. Each adds to a window of its own instead, and the windows
 * are summed when the threads next meet. A window costs time for every byte that it spans, so it only grows as far as
 * the additions so far have paid for. What no window covers is added atomically. */
#include "team.h"

#include <stdlib.h>
#include <string.h>

enum { NEAR = 512, BYTES_PER_ADDED_BYTE = 4 };

/* A thread on its own adds in place. */
static struct window everything = {.high = UINTPTR_MAX, .width = sizeof(float) | sizeof(double)};

static inline uintptr_t least(uintptr_t a, uintptr_t b) { return a < b ? a : b; }
static inline uintptr_t most(uintptr_t a, uintptr_t b) { return a > b ? a : b; }

static size_t growth(const struct window *w, uintptr_t low, uintptr_t high) {
  return most(w->high, high) - least(w->low, low) - (w->high - w->low);
}

/* Takes a little more than is asked, since the next request will probably go on in the same direction. */
static bool grow(struct window *w, uintptr_t low, uintptr_t high) {
  size_t held = w->high - w->low, slack = (held / 8 + NEAR / 2) & -CACHE_LINE;
  low = low < w->low ? low - least(slack, low) : w->low, high = high > w->high ? high + slack : w->high;
  uintptr_t start = (uintptr_t)w->buffer, bytes = high - low;
  if (!held || low + w->shift < start || high + w->shift > start + w->capacity || low + w->shift > high + w->shift) {
    size_t capacity = most(4 * bytes, w->capacity);
    char *buffer = held || capacity > w->capacity ? calloc(capacity, 1) : w->buffer;
    if (!buffer) return false;
    uintptr_t shift = ((uintptr_t)buffer + (capacity - bytes) / 2 - low) & -CACHE_LINE;
    if (held) memcpy((char *)(w->low + shift), (char *)(w->low + w->shift), held);
    if (buffer != w->buffer) free(w->buffer);
    w->buffer = buffer, w->capacity = capacity, w->shift = shift;
  }
  w->low = low, w->high = high;
  return true;
}

/* The window that is cheapest to extend. A scattered access stays with its last, which so comes to cover them all. */
static struct window *nearest(struct thread *t, struct window *last, uintptr_t low, uintptr_t high, size_t width) {
  if (high - low == width && last && last->width == width) return last;
  struct window *best = NULL;
  for (struct window *w = t->windows; w < t->windows + t->open; w++)
    if (w->width == width && (!best || growth(w, low, high) < growth(best, low, high))) best = w;
  bool is_far = !best || growth(best, low, high) > high - low + NEAR;
  if (!is_far || t->open == MOST_WINDOWS) return best;
  t->windows[t->open].low = t->windows[t->open].high = low;
  return &t->windows[t->open];
}

OUTLINE static struct window *find(struct context *c, struct window **last, uintptr_t low, uintptr_t high, size_t added,
                                   size_t width) {
  struct thread *t = c->thread;
  if (!t) return *last = &everything;
  t->credit += BYTES_PER_ADDED_BYTE * added;
  struct window *w = low < high && high < PTRDIFF_MAX / 4 && !(low % width) ? nearest(t, *last, low, high, width) : NULL;
  size_t cost = w ? growth(w, low, high) : 0;
  if (!w || cost > t->credit + NEAR || (cost && !grow(w, low, high))) return NULL;
  t->credit -= least(cost, t->credit);
  if (w == t->windows + t->open) t->open++, w->width = width;
  return *last = w;
}

/* A window over `low` to `high`, within which `added` bytes of reals are about to be added to, or NULL. */
INLINE struct window *__adcc_window(struct context *c, struct window **last, uintptr_t low, uintptr_t high, size_t added,
                                    size_t width) {
  struct window *w = *last;
  if (__builtin_expect(w && w->low <= low && high <= w->high && w->width & width, 1)) return w;
  return find(c, last, low, high, added, width);
}

/* Holds until the next call above. */
INLINE uintptr_t __adcc_window_shift(const struct window *w) { return w ? w->shift : 0; }

/* A window may span bytes that are no adjoints, or not even memory, so zeros are never added. */
#define EACH_WIDTH(real)                                                                                    \
  INLINE void __adcc_window_add_##real(struct context *c, struct window **last, real *adjoint, real term) { \
    uintptr_t at = (uintptr_t)adjoint;                                                                      \
    struct window *w = __adcc_window(c, last, at, at + sizeof term, sizeof term, sizeof term);              \
    if (__builtin_expect(w != NULL, 1)) *(real *)(at + w->shift) += term;                                   \
    else __atomic_fetch_add(adjoint, term, __ATOMIC_RELAXED);                                               \
  }                                                                                                         \
  static void hand_in_##real(real *restrict shared, real *restrict own, size_t count, bool is_quiet) {      \
    if (is_quiet) {                                                                                         \
      for (size_t i = 0; i < count; i++)                                                                    \
        if (own[i] != 0) shared[i] += own[i];                                                               \
    } else {                                                                                                \
      for (size_t i = 0; i < count; i++)                                                                    \
        if (own[i] != 0) __atomic_fetch_add(&shared[i], own[i], __ATOMIC_RELAXED);                          \
    }                                                                                                       \
    memset(own, 0, count * sizeof *own);                                                                    \
  }
EACH_WIDTH(float)
EACH_WIDTH(double)

OUTLINE static void hand_in(const struct window *w, uintptr_t low, uintptr_t high, bool is_quiet) {
  low &= -w->width;
  size_t count = (high - low + w->width - 1) / w->width;
  if (w->width == sizeof(float)) hand_in_float((float *)low, (float *)(low + w->shift), count, is_quiet);
  else hand_in_double((double *)low, (double *)(low + w->shift), count, is_quiet);
}

/* The thread is about to read adjoints in this range, which must then hold what it has added to them. */
INLINE void __adcc_window_drain(struct context *c, uintptr_t low, uintptr_t high) {
  struct thread *t = c->thread;
#pragma clang loop unroll(disable)
  for (size_t i = 0; t && i < t->open; i++) {
    const struct window *w = &t->windows[i];
    if (low < w->high && w->low < high) hand_in(w, most(low, w->low), least(high, w->high), false);
  }
}

OUTLINE void __adcc_window_drain_place(struct context *c, const char *shadow, bool is_in_map, size_t bytes) {
  if (!c->parent) return;
  while (!c->thread) c--; /* to the first lane */
  if (is_in_map) __adcc_window_drain(c, 0, UINTPTR_MAX);
  else __adcc_window_drain(c, (uintptr_t)shadow, (uintptr_t)shadow + bytes);
}

OUTLINE void __adcc_close_windows(struct thread *t, bool is_quiet) {
  for (struct window *w = t->windows; w < t->windows + t->open; w++) {
    for (uintptr_t low = w->low, high; low < w->high; low = high) {
      int *stripe = &t->team->stripes[low / PAGE % STRIPES].lock;
      high = least(w->high, (low / PAGE + 1) * PAGE);
      if (is_quiet) lock(stripe);
      hand_in(w, low, high, is_quiet);
      if (is_quiet) unlock(stripe);
    }
    w->low = w->high = w->width = 0;
  }
  t->open = t->credit = 0;
}
