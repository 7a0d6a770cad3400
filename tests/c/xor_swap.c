// Two doubles are exchanged by three exclusive ors on their bits.
// needs-inlining
#include "case.h"

NOINLINE static void exchange(uint64_t *a, uint64_t *b) { *a ^= *b, *b ^= *a, *a ^= *b; }

static double f(const double *x) {
  union { double number; uint64_t bits; } a = {x[0]}, b = {x[1] * x[1]};
  exchange(&a.bits, &b.bits);
  return a.number + 3 * b.number;
}
CASE(2, AT(0.7, -1.3))
