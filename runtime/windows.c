/* Leases and private copies of shared adjoints.
 *
 * Threads that read the same value all add to its adjoint. The first whose loop covers a range leases it, and adds in
 * place. Any other adds to a window of its own, and the windows are summed when the threads next meet.
 * A window costs time for every byte that it spans, so it only grows as far as
 * the additions so far have paid for. What no window covers is added atomically. */
#include "team.h"

#include <stdlib.h>
#include <string.h>

enum { NEAR = 512, BYTES_PER_ADDED_BYTE = 4 };

/* A thread on its own adds in place. */
static struct window everything = {.high = UINTPTR_MAX, .width = sizeof(float) | sizeof(double)};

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

OUTLINE void __adcc_end_leases(struct thread *t) {
  if (!t->leased) return;
  lock(&t->team->lease_lock);
  memset(t->leases, 0, t->leased * sizeof *t->leases), t->leased = 0;
  unlock(&t->team->lease_lock);
}

/* Atomic additions could be lost to those made in place, so until the threads meet there are then no leases. */
OUTLINE static void begin_atomics(struct thread *t) {
  __adcc_end_leases(t);
  lock(&t->team->lease_lock), t->uses_atomics = true, unlock(&t->team->lease_lock);
  unsigned tries = 0;
  for (struct thread **other = t->team->threads; other < t->team->threads + t->team->most_threads; other++)
    while (*other && __atomic_load_n(&(*other)->leased, __ATOMIC_ACQUIRE)) wait_a_little(&tries);
}

static inline void allow_atomics(struct thread *t) {
  if (t && !t->uses_atomics) begin_atomics(t);
}

/* Narrows `wanted` to what no other thread has leased, and says whether it still holds `low` to `high`. */
static bool is_free(struct thread *t, struct window *wanted, uintptr_t low, uintptr_t high) {
  for (struct thread **other = t->team->threads; other < t->team->threads + t->team->most_threads; other++) {
    if (!*other || *other == t) continue;
    if ((*other)->uses_atomics) return false;
    for (const struct window *w = (*other)->leases; w < (*other)->leases + (*other)->leased; w++) {
      if (w->low < high && low < w->high) return false;
      if (w->high <= low) wanted->low = most(wanted->low, w->high);
      else wanted->high = least(wanted->high, w->low);
    }
  }
  return true;
}

/* A lease costs nothing for its size, so it doubles in the direction in which it grows. */
static struct window *lease(struct thread *t, uintptr_t low, uintptr_t high) {
  struct window *w = t->leases, *end = w + t->leased, wanted = everything;
  while (w < end && growth(w, low, high) > 2 * (high - low) + NEAR) w++;
  if (w < end && !growth(w, low, high)) return w;
  if (t->uses_atomics || w == t->leases + MOST_LEASES) return NULL;
  wanted.low = low, wanted.high = high;
  if (w < end) {
    wanted.low = low < w->low ? low - least(low, w->high - w->low) : w->low;
    wanted.high = high > w->high ? high + (w->high - w->low) : w->high;
    low = least(low, w->low), high = most(high, w->high);
  }
  lock(&t->team->lease_lock);
  bool is_granted = is_free(t, &wanted, low, high);
  if (is_granted) *w = wanted, t->leased += w == end;
  unlock(&t->team->lease_lock);
  return is_granted ? w : NULL;
}

static struct window *cover(struct thread *t, uintptr_t low, uintptr_t high, size_t width) {
  for (struct window *w = t->windows; w < t->windows + t->open; w++)
    if (w->width == width && !growth(w, low, high)) return w;
  return NULL;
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
  if (low >= high || high > PTRDIFF_MAX / 4 || low % width) return NULL;
  struct window *w = high - low > width ? cover(t, low, high, width) ?: lease(t, low, high) : NULL;
  if (w) return *last = w;
  t->credit += BYTES_PER_ADDED_BYTE * added;
  w = nearest(t, *last, low, high, width);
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
    else allow_atomics(c->thread), __atomic_fetch_add(adjoint, term, __ATOMIC_RELAXED);                     \
  }                                                                                                         \
  static void hand_in_##real(real *restrict shared, real *restrict own, size_t count, struct thread *busy) { \
    if (!busy) {                                                                                            \
      for (size_t i = 0; i < count; i++)                                                                    \
        if (own[i] != 0) shared[i] += own[i];                                                               \
    } else {                                                                                                \
      for (size_t i = 0; i < count; i++)                                                                    \
        if (own[i] != 0) allow_atomics(busy), __atomic_fetch_add(&shared[i], own[i], __ATOMIC_RELAXED);     \
    }                                                                                                       \
    memset(own, 0, count * sizeof *own);                                                                    \
  }
EACH_WIDTH(float)
EACH_WIDTH(double)

/* `busy` is the calling thread if the others are still at work, and else NULL. */
OUTLINE static void hand_in(const struct window *w, uintptr_t low, uintptr_t high, struct thread *busy) {
  low &= -w->width;
  size_t count = (high - low + w->width - 1) / w->width;
  if (w->width == sizeof(float)) hand_in_float((float *)low, (float *)(low + w->shift), count, busy);
  else hand_in_double((double *)low, (double *)(low + w->shift), count, busy);
}

/* The thread is about to read adjoints in this range, which must then hold what it has added to them. */
INLINE void __adcc_window_drain(struct context *c, uintptr_t low, uintptr_t high) {
  struct thread *t = c->thread;
#pragma clang loop unroll(disable)
  for (size_t i = 0; t && i < t->open; i++) {
    const struct window *w = &t->windows[i];
    if (low < w->high && w->low < high) hand_in(w, most(low, w->low), least(high, w->high), t);
  }
}

static struct context *first_lane(struct context *c) {
  while (c->parent && !c->thread) c--;
  return c;
}

/* Comes before atomic additions that are made elsewhere. */
INLINE void __adcc_window_forgo(struct context *c, bool is_needless) {
  if (!is_needless) allow_atomics(first_lane(c)->thread);
}

OUTLINE void __adcc_window_drain_place(struct context *c, const char *shadow, bool is_in_map, size_t bytes) {
  c = first_lane(c);
  if (is_in_map) __adcc_window_drain(c, 0, UINTPTR_MAX);
  else __adcc_window_drain(c, (uintptr_t)shadow, (uintptr_t)shadow + bytes);
}

OUTLINE void __adcc_close_windows(struct thread *t, bool is_quiet) {
  for (struct window *w = t->windows; w < t->windows + t->open; w++) {
    for (uintptr_t low = w->low, high; low < w->high; low = high) {
      int *stripe = &t->team->stripes[low / PAGE % STRIPES].lock;
      high = least(w->high, (low / PAGE + 1) * PAGE);
      if (is_quiet) lock(stripe);
      hand_in(w, low, high, is_quiet ? NULL : t);
      if (is_quiet) unlock(stripe);
    }
    w->low = w->high = w->width = 0;
  }
  t->open = t->credit = 0;
}
