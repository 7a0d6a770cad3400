#!/bin/bash
# Definitions with no symbol of their own, or with several, keep their meaning in link-time code.
. "$(dirname "$0")/../script.bash"

write_main

# The rule's function is called as it is, and what it inlines exists in no object.
cat > inline_only.c <<'END'
#include <ad.h>
extern inline __attribute__((always_inline, gnu_inline)) double thrice(double x) { return 3 * x; }
static double slope(double x) { return thrice(x) * x; }
double model(double x) { return x * x * x; }
AD_PARTIAL(model, 0, slope);
END

cat > aliases.c <<'END'
double square(double x) __asm__("renamed");
static double product(double x) { return x * square(x); }
double model(double) __attribute__((alias("product")));
END
echo 'double square(double x) __asm__("renamed"); double square(double x) { return x * x; }' > renamed.c

cat > two_names.c <<'END'
double cell;
extern double same_cell __attribute__((alias("cell")));
void store(double x) { cell = x * x; }
END
echo 'extern double same_cell; void store(double); double model(double x) { store(x); return x * same_cell; }' > reader.c

echo 'double cell; void store(double x) { cell = x * x; }' > common.c
echo 'double cell; void store(double); double model(double x) { store(x); return x * cell; }' > common_reader.c

cat > assembly.c <<'END'
#include <ad.h>
__asm__(".globl exponent; .data; exponent: .long 3; .text");
extern int exponent;
static int steps(int n) {
  static void *next[] = {&&done, &&more};
  int count = 0;
more:
  goto *next[++count < n];
done:
  return count;
}
static double slope(double x) { return steps(exponent) * x * x; }
double model(double x) { return x * x * x; }
AD_PARTIAL(model, 0, slope);
END

for level in -O0 -O2; do
    gives "$cube" adcc $level main.c inline_only.c
    gives "$cube" adcc $level main.c aliases.c renamed.c
    gives "$cube" adcc $level main.c two_names.c reader.c
    gives "$cube" adcc $level -fcommon main.c common.c common_reader.c
    gives "$cube" adcc $level main.c assembly.c
done

# Files whose flags differ link as they do with clang.
write_cube
adcc -O0 -g -gdwarf-4 -fshort-wchar -fno-pic -c model.c
adcc -Ofast -w -march=native -fPIC -fcf-protection -c square.c
gives "$cube" adcc -Os -no-pie main.c model.o square.o
