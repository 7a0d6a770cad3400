#!/bin/bash
# Code made at link time shares each file's statics with the original, and keeps files' statics apart.
. "$(dirname "$0")/../script.bash"

cat > main.c <<'END'
#include <ad.h>
#include <stdio.h>
double model(double x);
void set_gain(double);
int model_calls(void), offset_calls(void);
int main(void) {
  set_gain(7);
  double x = 2, dx = 0, value = __ad_reverse(model, AD_WRT(x, &dx));
  printf("%g %g %d %d\n", value, dx, model_calls(), offset_calls());
}
END
cat > model.c <<'END'
static double gain = 1, weights[] = {0.5, 1};
static int calls;
static _Thread_local double last;
double offset(double x);
static double helper(double x) { return gain * x * weights[calls]; }
void set_gain(double g) { gain = g; }
int model_calls(void) { return calls; }
double model(double x) { calls++; last = helper(x); return last + offset(x); }
END
cat > offset.c <<'END'
static int calls = 10;
static double helper(double x) { static const double table[] = {1, 3}; return table[calls++ == 10] * x; }
int offset_calls(void) { return calls; }
double offset(double x) { return helper(x); }
END
for level in -O0 -O2 '-O2 -fPIC -g'; do
    gives '20 10 1 11' adcc $level main.c model.c offset.c
done

# A file that defines only statics may be linked twice, as with clang.
echo 'static int n; __attribute__((constructor)) static void count(void) { n++; }' > twice.c
adcc -c twice.c
gives '20 10 1 11' adcc main.c model.c offset.c twice.o twice.o
