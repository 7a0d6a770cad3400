// Structs of floats and ints travel in integer registers, so two values share one and are shifted out of it.
// opt: -O0 -O1 -O2 "-O2 --ad-plan=store-all"
#include "case.h"

struct weighted { int index; float weight; };
struct triple { float x, y, z; };
union either { float pair[2]; long raw; };

NOINLINE static struct weighted heavier(struct weighted a, struct weighted b) { return a.weight > b.weight ? a : b; }
NOINLINE static struct triple cross(struct triple a, struct triple b) {
  return (struct triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
NOINLINE static union either exchanged(union either e) { return (union either){{e.pair[1], 2 * e.pair[0]}}; }

static double f(const double *x) {
  struct weighted best = {0, 0};
  for (int i = 0; i < 3; i++) best = heavier(best, (struct weighted){i, x[i] * x[i]});
  struct triple t = cross((struct triple){x[0], x[1], x[2]}, (struct triple){1, 2, x[0]});
  union either e = exchanged((union either){{x[0], x[2]}});
  return best.weight * best.index + t.x + t.z + e.pair[0] * e.pair[1];
}
CASE(3, AT(1, 3, 2), GRADIENT(3 + 2 + 4, 6 + 1 - 1, -2 + 2))
