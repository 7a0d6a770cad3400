/* The models of MPI, for one library and one language. `hooks.c` goes with them. */
#include "completion.h"
#include "one_sided.h"
#include "replay.h"
