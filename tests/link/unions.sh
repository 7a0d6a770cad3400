#!/bin/bash
# A union stays a union though another file has a struct of integers with its shape.
. "$(dirname "$0")/../script.bash"

cat > main.c <<'END'
#include <ad.h>
#include <stdio.h>
struct count { long n; } calls;
union word;
void copy(union word *out, const union word *in);
int main(void) {
  double x = 3, dx = 1, y = 0, dy = 0;
  __ad_forward(copy, AD_WRT((union word *)&y, (union word *)&dy), AD_WRT((union word *)&x, (union word *)&dx));
  printf("%g %g %ld\n", y, dy, ++calls.n);
}
END
cat > words.c <<'END'
union word { long bits; double real; };
static void put(union word *out, union word w) { *out = w; }
void copy(union word *out, const union word *in) { put(out, *in); }
END
for level in -O0 -O2; do
    gives '3 1 1' adcc $level main.c words.c
done
