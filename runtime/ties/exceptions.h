/* The floating-point exceptions of a trial, which trap nothing and are forgotten after it. A program may have a tie in
 * every step, so the slow x87 unit is only seen to where it computes with `long double`. */
#pragma once
#include <errno.h>
#include <fenv.h>
#include <stdbool.h>

enum { TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, NO_TRAPS = 0x1f80 };

struct held_exceptions {
  int error;
  unsigned control;
  fenv_t environment;
};

static inline int raised_exceptions(bool has_x87) { return has_x87 ? fetestexcept(TRAPS) : __builtin_ia32_stmxcsr() & TRAPS; }

static inline void clear_exceptions(bool has_x87) {
  if (!raised_exceptions(has_x87)) return;
  if (has_x87) feclearexcept(TRAPS);
  else __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() & ~TRAPS);
}

/* Says whether the x87 unit is held too. The C library may raise its exceptions there, which matters if they trap. */
static inline bool hold_exceptions(struct held_exceptions *held, bool has_long_double) {
  held->error = errno, held->control = __builtin_ia32_stmxcsr();
  bool has_x87 = has_long_double || ~held->control & NO_TRAPS;
  if (has_x87) feholdexcept(&held->environment);
  return has_x87;
}

static inline void restore_exceptions(const struct held_exceptions *held, bool has_x87) {
  if (has_x87) fesetenv(&held->environment);
  else if (__builtin_ia32_stmxcsr() != held->control) __builtin_ia32_ldmxcsr(held->control);
  errno = held->error;
}
