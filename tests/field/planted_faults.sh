#!/bin/bash
# The judge passes a sound job, and names each kind of fault that is planted in it.
. "$(dirname "$0")/../script.bash"

cat > job.c <<'END'
#include "job.h"
const int inputs = 2, outputs = 1;
void start(double *x) { x[0] = 0.5, x[1] = 1.5; }
void evaluate(const double *x, double *y) { *y = x[0] * x[1] * VALUE; }
void library_gradient(const double *x, double *gradient) { gradient[0] = x[1] * LIBRARY, gradient[1] = x[0]; }
void forward(const double *x, double *dx, double *y, double *dy) {
  *y = x[0] * x[1], *dy = (dx[0] * x[1] + x[0] * dx[1]) * FORWARD;
}
void reverse(const double *x, double *dx, double *y, double *dy) {
  *y = x[0] * x[1], dx[0] += *dy * x[1] * REVERSE, dx[1] += *dy * x[0] * REVERSE;
}
END
gcc -c "$tests/field/judge/judge.c"
# judge VALUE FORWARD REVERSE LIBRARY: each is a factor, which is 1 in the sound job.
judge() {
    gcc -I"$tests/field/judge" -DVALUE="$1" -DFORWARD="$2" -DREVERSE="$3" -DLIBRARY="$4" job.c judge.o -lm -o job &&
        ./job
}

judge 1 1 1 1 > figures.txt
contains gradient_seconds figures.txt
refuses "value and the function's" judge 1.00000001 1 1 1
refuses 'forward and reverse' judge 1 1.00000001 1 1
refuses 'forward and reverse' judge 1 0/0. 1 1
refuses 'reverse and differences' judge 1 1.000001 1.000001 1
refuses "reverse and the library's" judge 1 1 1 1.00000001
refuses 'gradient of length 0' judge 1 0 0 0
refuses 'gradient of length inf' judge 1 1 1e200 1
