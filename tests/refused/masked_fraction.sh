#!/bin/bash
# A constant mask that leaves part of a real's fraction, and is no rounding, has no derivative. It must not pass for 0.
. "$(dirname "$0")/../script.bash"

cat > model.c <<'END'
#include <ad.h>
#include <stdint.h>
static float real_of(uint32_t x) { return (union { uint32_t bits; float real; }){x}.real; }
static float f(float x, int exponent) {
  uint32_t u = (union { float real; uint32_t bits; }){x}.bits;
  return real_of(BITS);
}
int main(int count, char **words) { return __ad_forward(f, AD_WRT(1.7f, 1.0f), 127 + count) == 42; }
END
build_and_run() { adcc -O2 -w "$@" && ./a.out; }
for bits in 'u & 0x807fffff | exponent << 23' 'u & 0xfffff000 | u & 0xfff' 'u | 1' '(exponent ? u & 0x7fffff : 0) | 0x3f800000'; do
    refuses 'model.c:6:.*integer arithmetic on the bits' build_and_run "-DBITS=$bits" model.c
done
