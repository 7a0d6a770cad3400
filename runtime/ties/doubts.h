/* A tie whose slope is not known has a *doubt*: a NaN that carries the tie's number. Reverse mode sends it back from the
 * tested value like any adjoint. If it arrives at an input, the tested value moves with that input, and the tie matters. */
#pragma once
#include "../runtime.h"
#include "../stops.h"

#include <string.h>

struct sandbox;
typedef void side(struct sandbox *, const void *inputs);

/* One for each comparison that can tie. The engine lays it out, in `ties/question.rs`. */
struct tie {
  const char *before_values, *after_values; /* of the message */
  side *run;                                /* null if the sides cannot be tried */
  int order;                                /* of the derivatives that must be right */
  int leaves;                               /* along which slopes can be added */
  int is_single, has_long_double, ends_loop;
  /* The rest starts as zeros. */
  _Alignas(8) int number;
  int verdict;
  unsigned streak; /* how often in a row that has been the verdict */
  struct tie *next;
  double values[2]; /* at the latest doubt */
};

/* The ties that have had a doubt, newest first. A doubt outlives the request that raised it if that is nested. */
__attribute__((weak, visibility("hidden"))) struct tie *__adcc_doubted_ties_1;

static inline struct tie *doubted_ties(void) { return __atomic_load_n(&__adcc_doubted_ties_1, __ATOMIC_ACQUIRE); }

/* The number lies in those bits of a NaN that `float` keeps. */
enum { DOUBT_SHIFT = 29, DOUBT_NUMBERS = 1 << 14 };
static const uint64_t FIRST_DOUBT = 0x7ffd680000000000;

static inline uint64_t bits_of_doubt(const struct tie *tie) {
  return FIRST_DOUBT | (uint64_t)(tie->number % DOUBT_NUMBERS) << DOUBT_SHIFT;
}

static inline double doubt_of(const struct tie *tie) {
  uint64_t bits = bits_of_doubt(tie);
  double doubt;
  return memcpy(&doubt, &bits, sizeof doubt), doubt;
}

static inline bool is_doubt(double value) {
  uint64_t bits;
  return memcpy(&bits, &value, sizeof bits), ((bits << 1 >> 1) - FIRST_DOUBT) >> DOUBT_SHIFT < DOUBT_NUMBERS;
}

static inline void stop_if_doubt(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  if (!__builtin_isnan(value)) return;
  for (const struct tie *tie = doubted_ties(); tie; tie = tie->next)
    if (bits << 1 == bits_of_doubt(tie) << 1)
      STOP_LATER("%s%.17g and %.17g%s", tie->before_values, tie->values[0], tie->values[1], tie->after_values);
}

/* A real of `width` bytes if it is NaN, and otherwise 0. */
static inline double nan_at(const char *place, size_t width) {
  union { float f; double d; long double l; } real;
  memcpy(&real, place, width);
  if (width == sizeof real.f) return __builtin_isnan(real.f) ? real.f : 0;
  return width == sizeof real.d ? (__builtin_isnan(real.d) ? real.d : 0) : __builtin_isnan(real.l) ? (double)real.l : 0;
}

/* With --ad-inspect=nan, other NaNs carry numbers too. This looks for those, once there are any. */
__attribute__((weak, visibility("hidden"))) void (*__adcc_blamer_1)(const char *reals, size_t bytes, size_t width);

static inline void stop_if_any_doubt(const char *reals, size_t bytes, size_t width) {
  for (size_t at = 0; doubted_ties() && at + width <= bytes; at += width) stop_if_doubt(nan_at(reals + at, width));
  if (__atomic_load_n(&__adcc_blamer_1, __ATOMIC_ACQUIRE)) __adcc_blamer_1(reals, bytes, width);
}

void __adcc_tie_watch(struct context *, int object, const char *start, const char *shadow, size_t bytes, size_t width);
