// Flags that change the IR which the front end emits: checked calls, strict rounding, patterns in fresh variables.
// opt: "-O0 -g" "-Os -g -fPIC" "-O2 -D_FORTIFY_SOURCE=3 -fstack-protector-all" "-O2 -ffp-model=strict"
// opt: "-O1 -fno-builtin -fno-strict-aliasing -ftrapv" "-O2 -ftrivial-auto-var-init=pattern -fexceptions"
// opt: "-Oz -fno-math-errno -ffp-contract=fast" "-O2 -fno-inline -finstrument-functions"
#include "case.h"

struct pair { int count; double values[3]; };
static void release(double **block) { free(*block); }

static double f(const double *x) {
  __attribute__((cleanup(release))) double *copy = malloc(3 * sizeof *copy);
  struct pair p, q;
  p.count = x[0] > 0 ? 3 : 2;
  memcpy(copy, x, p.count * sizeof *x);
  for (int i = 0; i < p.count; i++) p.values[i] = fmax(copy[i], 0.1) * pow(fabs(copy[1]), i) + floor(copy[0] + 2);
  q = p;
  memset(copy, 0, sizeof *copy);
  return sqrt(q.values[0]) * q.values[2] / (1 + copy[0]) + fma(copy[1], copy[2], q.values[1]);
}
CASE(3, AT(0.7, -1.3, 0.4))
