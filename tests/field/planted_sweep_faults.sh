#!/bin/bash
# The judge of sweeps tells each outcome from the others, and does not judge a kink, a jump or the edge of a domain.
. "$(dirname "$0")/../script.bash"

cat > job.c <<'END'
#include "sweep.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { SOUND, TIE, SHORTCUT, VALUE, INFINITE, OTHER_STOP, KINK, JUMP, EDGE, FUNCTIONS };
static const char *names[] = {"sound", "tie", "shortcut", "value", "infinite", "other_stop", "kink", "jump", "edge"};
static int chosen;
const int inputs = 1, outputs = 1;
bool choose_function(int number, char *name) { return (chosen = number) < FUNCTIONS && strcpy(name, names[number]); }
bool choose_point(int number, double *x, char *name) { return sprintf(name, "%g", *x = number), number < 2; }
bool name_input(int input, char *name) { return strcpy(name, "x"); }
void evaluate(const double *x, double *y) {
  *y = chosen == EDGE && *x < 0 ? NAN : exp(chosen == KINK ? fabs(*x) : *x) + (chosen == JUMP && *x == 0);
}
static double slope(const double *x, double *y) {
  *y = exp(*x) + (*x == 0 && chosen == VALUE);
  if (*x != 0) return exp(*x);
  if (chosen == TIE) fputs("job.c:1:2: error: a tie\n", stderr), abort();
  if (chosen == OTHER_STOP) fputs("job.c:1:2: error: other properties\n", stderr), abort();
  return chosen == SHORTCUT ? 1.00001 : chosen == INFINITE ? INFINITY : 1;
}
void forward(const double *x, double *dx, double *y, double *dy) { *dy = slope(x, y) * *dx; }
void reverse(const double *x, double *dx, double *y, double *dy) { *dx += slope(x, y) * *dy; }
END
gcc -I"$tests/field/judge" job.c "$tests/field/judge/sweep.c" -lm -o job

prints '4 right, 0 stopped, 0 wrong, 0 not finite, 0 crashed, 0 not judged' ./job sound
./job tie > tie.txt
contains 'reverse \| stopped \| want 1 \| job.c:1:2: error: a tie' tie.txt
refuses 'forward \| wrong \| got 1.00001, want 1$' ./job shortcut
refuses 'wrong \| got the value 2' ./job value
refuses ' 0 wrong, 2 not finite' ./job infinite
refuses ' 2 crashed' ./job other_stop
for function in kink jump edge; do
    prints '2 right, 0 stopped, 0 wrong, 0 not finite, 0 crashed, 2 not judged' ./job $function
done
refuses 'no such function' ./job nothing
