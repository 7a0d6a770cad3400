#!/bin/bash
# A request frees a work array, and another compiler's code gets its address for a table of constants.
. "$(dirname "$0")/../script.bash"
cat > table.c <<'END'
#include <stdlib.h>
double *table(int n) {
  double *p = malloc(n * sizeof *p);
  for (int i = 0; i < n; i++) p[i] = i + 1;
  return p;
}
END
cat > main.c <<'END'
#include <ad.h>
#include <stdio.h>
#include <stdlib.h>
double *table(int);
AD_INACTIVE(table);
static volatile int count = 6;
static double squares(const double *a, int n) { return n ? *a * *a + squares(a + 1, n - 1) : 0; }
static double f(double x, double *work) {
  int n = count;
  for (int i = 0; i < n; i++) work[i] = x * (i + 1);
  double sum = squares(work, n);
  free(work);
  return sum + squares(table(n), n);
}
int main(void) {
  double slope = 0;
  __ad_reverse(f, AD_WRT(0.5, &slope), (double *)malloc(48));
  printf("%g %g\n", slope, __ad_forward(f, AD_WRT(0.5, 1.0), (double *)malloc(48)));
}
END
gcc -c table.c
for flags in -O0 -O2 '-O2 --ad-coarse'; do gives '91 91' adcc $flags main.c table.o; done
