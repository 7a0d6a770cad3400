/* The lock around an update that the processor cannot make in one step, together with that of its derivative. */
#include "runtime.h"

__attribute__((weak, visibility("hidden"))) int __adcc_update_lock_1;

OUTLINE void __adcc_lock_acquire(void) { lock(&__adcc_update_lock_1); }
OUTLINE void __adcc_lock_release(void) { unlock(&__adcc_update_lock_1); }
