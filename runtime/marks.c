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
  if ((c->marks = marks)) marks->is_shared = is_shared;
}

INLINE void __adcc_marks_add(struct context *c, size_t index, const char *start, size_t bytes, bool may_be_longer) {
  if (c->marks) c->marks->all[index] = (struct mark){(uintptr_t)start, start ? bytes : 0, !start ? 0 : may_be_longer ? PTRDIFF_MAX : bytes, NULL};
}

/* Threads may lose each other's updates, which only hides an overlap. */
#define READ(place) __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define WRITE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

static inline struct marks *marks_of(struct context *c, bool is_threaded) {
  while (is_threaded && c->parent) c = c->parent;
  return c->marks;
}

static inline void judge(struct mark *mark) {
  if (READ(mark->nearest) < READ(mark->reach)) __adcc_stop(READ(mark->message));
}

INLINE void __adcc_marks_reach(struct context *c, bool is_threaded, size_t index, const char *start, size_t bytes) {
  struct marks *marks = marks_of(c, is_threaded);
  if (!marks) return;
  ptrdiff_t reach = (uintptr_t)start + bytes - marks->all[index].start;
  if (reach > (ptrdiff_t)READ(marks->all[index].reach)) WRITE(marks->all[index].reach, reach), judge(&marks->all[index]);
}

OUTLINE __attribute__((cold, preserve_most)) static void come_near(struct mark *mark, uintptr_t start, const char *message) {
  WRITE(mark->message, message);
  __atomic_store_n(&mark->nearest, start > mark->start ? start - mark->start : 0, __ATOMIC_RELEASE);
  judge(mark);
}

INLINE void __adcc_marks_avoid(struct context *c, bool is_threaded, size_t count, const char *start, size_t bytes,
                               bool has_no_shadow, bool writes, const char *message) {
  struct marks *marks = has_no_shadow ? marks_of(c, is_threaded) : NULL;
  for (size_t i = 0; marks && i < count; i++) {
    struct mark *mark = &marks->all[i];
    bool is_near = (uintptr_t)start - mark->start < READ(mark->nearest) || (bytes > 1 && mark->start - (uintptr_t)start < bytes);
    if (__builtin_expect(is_near, 0) && bytes && (writes || !marks->is_shared)) come_near(mark, (uintptr_t)start, message);
  }
}
