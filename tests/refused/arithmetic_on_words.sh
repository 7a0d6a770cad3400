#!/bin/bash
# A portable logarithm moves its argument into [0.75, 1.5) by a chain of integer operations on its high word. Neither
# mode may answer 0.
. "$(dirname "$0")/../script.bash"
cat > words.c <<'END'
#include <ad.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
static double own_log(double x) {
  uint64_t bits;
  memcpy(&bits, &x, 8);
  STORAGE uint32_t high = (bits >> 32) + 0x80000;
  int power = (int)(high >> 20) - 1023;
  high = (high & 0xfffff) + 0x3fe80000;
  bits = (uint64_t)high << 32 | (bits & 0xffffffff);
  memcpy(&x, &bits, 8);
  return power * M_LN2 + 2 * atanh((x - 1) / (x + 1));
}
int main(int count, char **words) {
  double x = 4 + count, dx = 0;
  return REQUEST > 100;
}
END
for request in '__ad_differentiate(own_log, 0)(x)' '__ad_forward(own_log, AD_WRT(x, 1.0))' '__ad_reverse(own_log, AD_WRT(x, &dx))'; do
    for storage in '' volatile; do
        for level in -O0 -O2; do
            refuses '^words.c:[0-9]+:[0-9]+: error: (integer arithmetic on the bits|only some of the bytes)' \
                sh -c "adcc $level '-DREQUEST=$request' -DSTORAGE=$storage words.c -o words && ./words"
        done
    done
done
