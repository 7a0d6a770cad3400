/* Code between a `begin` and its `end` does not trap, and leaves the exception flags and errno as they were. */
#include "runtime.h"

#include <errno.h>
#include <fenv.h>

struct held {
  fenv_t environment;
  unsigned control;
  int error;
};
_Static_assert(sizeof(struct held) <= 5 * 8, "the engine reserves 5 words");

OUTLINE void __adcc_quiet_call_begin(struct held *held) { held->error = errno, feholdexcept(&held->environment); }
OUTLINE void __adcc_quiet_call_end(struct held *held) { errno = held->error, fesetenv(&held->environment); }

#ifdef __x86_64__
/* Every reverse request pays for these, so they leave out the slow x87 unit, which only `long double` uses. */
enum { NO_TRAPS = 0x1f80 };

OUTLINE void __adcc_quiet_sweep_begin(struct held *held) {
  held->error = errno, held->control = __builtin_ia32_stmxcsr();
  if (~held->control & NO_TRAPS) __builtin_ia32_ldmxcsr(held->control | NO_TRAPS);
}

OUTLINE void __adcc_quiet_sweep_end(struct held *held) {
  errno = held->error;
  if (__builtin_ia32_stmxcsr() != held->control) __builtin_ia32_ldmxcsr(held->control);
}
#endif
