/* Stops a request that reaches marked memory by a pointer with no shadow, along which it would count as constant.
 *
 * Where the size of marked memory is not known, it is as long as the function has gone through it. */
#include "runtime.h"

struct mark {
  uintptr_t start;
  size_t reach;        /* the bytes that are known to be marked */
  size_t nearest;      /* how far from the start another pointer has come */
  const char *message; /* names that pointer */
};

struct marks {
  size_t is_shared; /* an unmarked argument is marked memory too, so its user wants a constant */
  struct mark all[];
};
_Static_assert(sizeof(struct marks) == 8 && sizeof(struct mark) == 4 * 8, "the engine reserves these");

INLINE void __adcc_marks_begin(struct context *c, struct marks *marks, bool is_shared) {
  c->gap_bytes = 0;
  if ((c->marks = marks)) marks->is_shared = is_shared;
}

INLINE void __adcc_marks_add(struct context *c, size_t index, const char *start, size_t bytes, bool may_be_longer, bool has_no_shadow) {
  if (!c->marks) return;
  c->gap_bytes = 0;
  c->marks->all[index] = !start || has_no_shadow ? (struct mark){0} : (struct mark){(uintptr_t)start, bytes, may_be_longer ? PTRDIFF_MAX : bytes, NULL};
}

/* Threads may lose each other's updates, which only hides an overlap. */
#define READ(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

static inline struct marks *marks_of(struct context *c, bool is_threaded) {
  return (is_threaded ? request_of(c) : c)->marks;
}

/* The address of a block that is freed may come back as unmarked memory. */
OUTLINE void __adcc_marks_forget(struct context *c, bool is_threaded, size_t count, const char *block) {
  struct marks *marks = marks_of(c, is_threaded);
  for (size_t i = 0; marks && i < count; i++)
    if (marks->all[i].start == (uintptr_t)block) WRITE(marks->all[i].start, 0), WRITE(marks->all[i].reach, 0), WRITE(marks->all[i].nearest, 0);
}

static inline void judge(struct mark *mark) {
  if (READ(mark->nearest) < READ(mark->reach)) __adcc_stop(READ(mark->message));
}

INLINE void __adcc_marks_reach(struct context *c, bool is_threaded, size_t index, const char *start, size_t bytes) {
  struct marks *marks = marks_of(c, is_threaded);
  if (!marks || !READ(marks->all[index].start)) return;
  ptrdiff_t reach = (uintptr_t)start + bytes - marks->all[index].start;
  if (reach > (ptrdiff_t)READ(marks->all[index].reach)) WRITE(marks->all[index].reach, reach), judge(&marks->all[index]);
}

/* Also notes the gap between marks that the access lies in, since the next one is likely to lie there too. */
OUTLINE __attribute__((cold, preserve_most)) static void come_near(struct context *c, size_t count, uintptr_t start, size_t bytes,
                                                                   bool writes, const char *message) {
  struct marks *marks = marks_of(c, true);
  if (!bytes || (marks && marks->is_shared && !writes)) return;
  size_t below = PTRDIFF_MAX, above = PTRDIFF_MAX;
  for (size_t i = 0; marks && i < count; i++) {
    struct mark *mark = &marks->all[i];
    uintptr_t first = READ(mark->start), nearest = READ(mark->nearest);
    if (!nearest) continue;
    if (start + (bytes - 1) - first < nearest + (bytes - 1)) {
      WRITE(mark->message, message);
      __atomic_store_n(&mark->nearest, nearest = start > first ? start - first : 0, __ATOMIC_RELEASE);
      judge(mark);
    }
    below = least(below, start - (first + nearest)), above = least(above, first - start);
  }
  c->gap = start - below, c->gap_bytes = below + above;
}

INLINE void __adcc_marks_avoid(struct context *c, size_t count, const char *start, size_t bytes, bool writes, bool has_no_shadow,
                               const char *message) {
  size_t offset = (uintptr_t)start - c->gap;
  if (has_no_shadow && __builtin_expect(offset >= c->gap_bytes || bytes > c->gap_bytes - offset, 0))
    come_near(c, count, (uintptr_t)start, bytes, writes, message);
}
