/* Looks for doubts in what a request hands back. */
#include "doubts.h"

/* A marked array, as far as the function has gone through it. */
struct arrival {
  struct arrival *next;
  int object;
  const char *start, *shadow;
  size_t bytes, width;
};

OUTLINE void __adcc_tie_stop_if_moving(double tangent, double doubt) {
  if (tangent != 0) stop_if_doubt(doubt);
}

INLINE void __adcc_tie_expect_none(double gradient) {
  if (doubted_ties()) __adcc_tie_stop_if_moving(1, gradient);
}

OUTLINE void __adcc_tie_watch(struct context *c, int object, const char *start, const char *shadow, size_t bytes, size_t width) {
  if (!shadow || shadow == start) return;
  struct arrival *arrival = __adcc_shadow_new(c, sizeof *arrival);
  *arrival = (struct arrival){c->arrivals, object, start, shadow, bytes, width};
  c->arrivals = arrival;
}

/* Threads may lose each other's updates, which leaves a NaN in the gradient and no message. */
INLINE void __adcc_tie_reach(struct context *c, int object, const char *start, size_t bytes) {
  for (struct arrival *arrival = (c->parent ?: c)->arrivals; arrival; arrival = arrival->next) {
    ptrdiff_t reach = start + bytes - arrival->start;
    if (arrival->object == object && reach > (ptrdiff_t)__atomic_load_n(&arrival->bytes, __ATOMIC_RELAXED))
      __atomic_store_n(&arrival->bytes, reach, __ATOMIC_RELAXED);
  }
}

OUTLINE void __adcc_tie_expect_none_watched(const struct context *c) {
  for (const struct arrival *arrival = c->arrivals; arrival; arrival = arrival->next)
    stop_if_any_doubt(arrival->shadow, arrival->bytes, arrival->width);
}
