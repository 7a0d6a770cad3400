/* Code between a `begin` and its `end` does not trap, and leaves the exception flags and errno as they were. */
#include "processor.h"
#include "runtime.h"

#include <errno.h>

struct held {
  union {
    fenv_t environment;
    uint64_t state;
  };
  int error;
};
_Static_assert(sizeof(struct held) <= 5 * 8, "the engine reserves 5 words");

OUTLINE void __adcc_quiet_call_begin(struct held *held) { held->error = errno, feholdexcept(&held->environment); }
OUTLINE void __adcc_quiet_call_end(struct held *held) { errno = held->error, fesetenv(&held->environment); }

/* Every reverse request pays for these, so they leave out x86's slow x87 unit, which only `long double` uses. */
OUTLINE void __adcc_quiet_sweep_begin(struct held *held) {
  held->error = errno, held->state = float_state();
  if (without_traps(held->state) != held->state) set_float_state(without_traps(held->state));
}

OUTLINE void __adcc_quiet_sweep_end(struct held *held) {
  errno = held->error;
  if (float_state() != held->state) set_float_state(held->state);
}
