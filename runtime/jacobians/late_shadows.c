/* A first half in Enzyme's spelling may have no shadow yet for an array. It records with one of its own, as long as a survey
 * finds that the function needs. Each second half copies its shadow into that, and back. */
#include "watch.h"

struct late_shadow {
  uintptr_t low, high; /* of the array */
  size_t before;       /* the bytes of it that lie before the pointer */
  _Alignas(64) char bytes[];
};

struct watch *__adcc_late_survey(const char *array, const char *position) {
  struct watch *w = NEW(position, struct watch, 1);
  *w = (struct watch){position, {{(uintptr_t)array, (uintptr_t)array + 1, 0, UINTPTR_MAX}}, .is_first = true};
  return w;
}

struct late_shadow *__adcc_late_make(struct watch *w, const char *array) {
  if (w->doubts) fail_in_doubt(w, "a null shadow needs one more run of the function, to find its length", "give the first half the shadow");
  size_t bytes = w->reach->high - w->reach->low, margin = w->reach->low % 64;
  struct late_shadow *late = checked(w->position, aligned_alloc(64, sizeof *late + (margin + bytes + 63) / 64 * 64));
  *late = (struct late_shadow){w->reach->low, bytes > 1 ? w->reach->high : w->reach->low, (uintptr_t)array - w->reach->low};
  memset(late->bytes, 0, margin + bytes);
  put_back(w), close_watch(w), free(w);
  return late;
}

static char *first_byte(struct late_shadow *late) { return late->bytes + late->low % 64; }

char *__adcc_late_address(struct late_shadow *late) { return first_byte(late) + late->before; }

void __adcc_late_expect_apart(const struct late_shadow *one, const struct late_shadow *other, const char *position) {
  if (one->low < other->high && other->low < one->high) fail(position, "arrays that overlap need their shadows in the first half");
}

/* `late` is null if this first half did have a shadow. */
void __adcc_late_take(struct late_shadow *late, const char *shadow) {
  if (!late) return;
  if (shadow) memcpy(first_byte(late), shadow - late->before, late->high - late->low);
  else memset(first_byte(late), 0, late->high - late->low);
}

void __adcc_late_give(struct late_shadow *late, char *shadow) {
  if (late && shadow) memcpy(shadow - late->before, first_byte(late), late->high - late->low);
}
