// Active memory is overwritten with constants by integer stores, text functions and a fill that is not zero.
#include "case.h"

NOINLINE static void store_bits(void *to, uint64_t bits) { memcpy(to, &bits, sizeof bits); }
NOINLINE static void clear_bytes(char *to, size_t size) {
  while (size--) *to++ = 0;
}

static double f(const double *x) {
  double t[6];
  for (int i = 0; i < 6; i++) t[i] = x[0] * (i + 1);
  double before = t[0] * t[1] + t[2] * t[3] + t[4] * t[5];
  store_bits(t, 0x4000000000000000);
  clear_bytes((char *)(t + 1), sizeof *t);
  memset(t + 2, 0x3f, sizeof *t);
  sscanf("1.5", "%lf", t + 3);
  strncpy((char *)(t + 4), "", sizeof *t);
  return before + (t[0] + t[1] + t[2] + t[3] + t[4] + t[5]) * x[1];
}
CASE(2, AT(0.7, -1.3))
