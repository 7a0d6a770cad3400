#!/bin/bash
# A shared library of derivatives exports only what its sources do, and needs only the C libraries.
. "$(dirname "$0")/../script.bash"

cat > gradient.c <<'END'
#include <ad.h>
double model(double);
double slope(double x) { double dx = 0; __ad_reverse(model, AD_WRT(x, &dx)); return dx; }
END
cat > model.c <<'END'
#include <math.h>
static int steps;
void set_steps(int n) { steps = n; }
double model(double x) { for (int i = 0; i < steps; i++) x = sin(x); return x; }
END
cat > client.c <<'END'
#include <math.h>
#include <pthread.h>
#include <stdio.h>
double slope(double);
void set_steps(int);
static void *count_mistakes(void *mistakes) {
  for (int round = 0; round < 200; round++) {
    double start = 0.5 + round / 200.0, x = start, want = 1;
    for (int i = 0; i < 1000; i++) want *= cos(x), x = sin(x);
    *(int *)mistakes += !(fabs(slope(start) - want) <= 1e-9 * fabs(want));
  }
  return 0;
}
int main(void) {
  pthread_t threads[4];
  int mistakes[4] = {0};
  set_steps(1000);
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], 0, count_mistakes, &mistakes[i]);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], 0), printf("%d", mistakes[i]);
}
END
adcc -O2 -shared -fPIC -Wl,-z,defs gradient.c model.c -o libslope.so
prints $'model\nset_steps\nslope' nm --dynamic --defined-only --format=just-symbols libslope.so
readelf --dynamic libslope.so | grep NEEDED | { grep -Ev 'lib[cm]\.so|ld-linux' || true; } > extra.txt
lacks . extra.txt
gives 0000 gcc -O2 -pthread client.c -L. -lslope -lm -Wl,-rpath,"$PWD"
