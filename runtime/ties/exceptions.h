/* The floating-point exceptions of a trial, which trap nothing and are forgotten after it. A program may have a tie in
 * every step, so the whole environment, with x86's slow x87 unit, is only seen to where the program computes with
 * `long double`. */
#pragma once
#include "../processor.h"

#include <errno.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW };

struct held_exceptions {
  int error;
  uint64_t state;
  fenv_t environment;
};

static inline int raised_exceptions(bool holds_all) { return holds_all ? fetestexcept(TRAPS) : (int)(float_state() & TRAPS); }

static inline void clear_exceptions(bool holds_all) {
  if (!raised_exceptions(holds_all)) return;
  if (holds_all) feclearexcept(TRAPS);
  else set_float_state(float_state() & ~(uint64_t)TRAPS);
}

/* Says whether the whole environment is held. The C library may raise its exceptions in the x87 unit, which matters if they trap. */
static inline bool hold_exceptions(struct held_exceptions *held, bool has_long_double) {
  held->error = errno, held->state = float_state();
  bool holds_all = has_long_double || without_traps(held->state) != held->state;
  if (holds_all) feholdexcept(&held->environment);
  return holds_all;
}

static inline void restore_exceptions(const struct held_exceptions *held, bool holds_all) {
  if (holds_all) fesetenv(&held->environment);
  else if (float_state() != held->state) set_float_state(held->state);
  errno = held->error;
}
