#!/bin/bash
# An indirect call finds the derivative of a static function in another file.
. "$(dirname "$0")/../script.bash"

cat > main.c <<'END'
#include <ad.h>
#include <stdio.h>
typedef double curve(double);
extern curve *table[], *registered;
curve *pick(void);
static double own(double x) { return 2 * x; }
static double apply(curve *f, double x) { return f(x); }
int main(void) {
  curve *curves[] = {own, pick(), table[0], registered};
  for (int i = 0; i < 4; i++) {
    double x = 2, dx = 0;
    __ad_reverse(apply, curves[i], AD_WRT(x, &dx));
    printf("%g/%g;", dx, __ad_forward(apply, curves[i], AD_WRT(x, 1.0)));
  }
}
END
cat > curves.c <<'END'
typedef double curve(double);
static double own(double x) { return 3 * x; }
static double tabled(double x) { return x * x; }
static double late(double x) { return 5 * x; }
curve *pick(void) { return own; }
curve *table[] = {tabled}, *registered;
__attribute__((constructor)) static void enrol(void) { registered = late; }
END
for level in -O0 -O2; do
    gives '2/2;3/3;4/4;5/5;' adcc $level main.c curves.c
done
