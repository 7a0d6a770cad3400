#!/bin/bash
# The equation gives no derivative of a point that does not solve it. A usual tolerance is enough, also at a root of 0.
. "$(dirname "$0")/../script.bash"

cat > main.c <<'END'
#include <ad.h>
#include <stdio.h>
#include <stdlib.h>
static int steps;
static real scale, shift;
static void residual(const real *p, const real *x, real *r) {
  for (int i = 0; i < N; i++) r[i] = (x[i] / scale + shift) * (x[i] / scale + shift) - *p;
}
static void step(const real *p, const real *x, real *next) {
  for (int i = 0; i < N; i++) next[i] = ((x[i] / scale + shift + *p / (x[i] / scale + shift)) / 2 - shift) * scale;
}
static void newton(const real *p, real *x) {
  for (int k = 0; k < steps; k++) step(p, x, x);
}
static real root(real p, int is_fixed_point, int is_used) {
  real x[N];
  for (int i = 0; i < N; i++) x[i] = (i ? 2 - shift : 30) * scale;
  if (is_fixed_point) ad_at_fixed_point(newton, step, AD_IN(&p, 1), AD_INOUT(x, N));
  else ad_at_root(newton, residual, AD_IN(&p, 1), AD_INOUT(x, N));
  return is_used ? x[0] / scale : p;
}
int main(int count, char **words) {
  real slope = 0;
  steps = atoi(words[3]), scale = atof(words[4]), shift = atof(words[5]);
  if (*words[1] == 'f') slope = __ad_forward(root, AD_WRT((real)4, (real)1), *words[2] == 'f', 1);
  else __ad_reverse(root, AD_WRT((real)4, &slope), *words[2] == 'f', *words[1] == 'r');
  printf("%.3f\n", slope);
}
END
for flags in '-Dreal=double -DN=1' '-Dreal=float -DN=70'; do
    adcc -O1 $flags main.c -o program
    for form in {forward,reverse}\ {root,fixed-point}; do
        for place in '1 0' '1e-9 0' '1e9 0' '1 2'; do
            prints 0.250 ./program $form 7 $place
            refuses 'main\.c:[0-9]+:[0-9]+: error: what `newton` found does not solve the equation' ./program $form 4 $place
        done
    done
    prints 1.000 ./program unused root 2 1 0
done
