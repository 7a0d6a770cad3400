#!/bin/bash
# A long body that must be inlined into a wrapper for one processor is, and its helpers for that processor after it.
. "$(dirname "$0")/../script.bash"

cat > wrapped.c <<'END'
#include <ad.h>
#include <stdio.h>
#define FOUR(x) x x x x
#define FOR_SSE4 __attribute__((target("sse4.1")))
FOR_SSE4 static double add_product(double sum, double a, double b) { return sum + a * b; }
__attribute__((always_inline)) static inline double body(const double *x, const double *y) {
  double sum = 0;
  FOUR(FOUR(FOUR(FOUR(FOUR(sum = add_product(sum, *x, *y++);)))))
  return sum;
}
FOR_SSE4 static double wrapper(const double *x, const double *y) { return body(x, y); }
static double f(const double *x, const double *y) { return wrapper(x, y); }

int main(void) {
  double x = 3, dx = 0, y[1024];
  for (int i = 0; i < 1024; i++) y[i] = 2;
  __ad_reverse(f, AD_WRT(&x, &dx), y);
  printf("%g\n", dx);
}
END
adcc -O0 wrapped.c -o wrapped
prints 2048 ./wrapped
nm wrapped > names.txt
contains 'wrapper\.reverse' names.txt
lacks 'add_product\.(record|reverse)' names.txt
