// error: marked_memory_reallocated\.c:10:
// error: reallocate
// Reverse mode has nowhere to leave the adjoints of a marked block that moves.
// needs-inlining
#include "case.h"

struct series { double *values; };

static double extend(struct series *s) {
  s->values = realloc(s->values, 1000 * sizeof *s->values);
  return s->values[1] = s->values[0] * s->values[0];
}

int main(void) {
  struct series s = {calloc(1, sizeof(double))}, ds = {calloc(1, sizeof(double))};
  __ad_reverse(extend, AD_WRT(&s, &ds));
}
