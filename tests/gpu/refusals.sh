#!/bin/bash
# What cannot run on a device is a located error, at compile time where that can be known.
source "$(dirname "$0")/../script.bash"
ulimit -c 0

# write BODY [DEFINITIONS [ARGUMENTS]]: the definitions are on line 5, the body on line 6, and the offload on line 9.
write() {
    cat > user.c <<END
#include <ad.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
${2:-}
static void f(int i, double *x, double *y) { $1 }
int main(int argc, char **argv) {
  double x[8] = {0}, y[8] = {0};
  __ad_offload(f, ${3:-8, AD_IN(x, 8), AD_OUT(y, 8)});
}
END
}
rejects() {
    write "${@:2}"
    refuses "^user.c:$1" adcc -O2 -c user.c
    [ ! -e user.o ]
}
rejects_at_link() {
    write "${@:2}"
    refuses "^user.c:$1" adcc -O2 user.c -o user
}
stops() {
    write "${@:2}"
    adcc -O2 user.c -o user
    refuses "^user.c:$1" env ADCC_DEVICE=cpu ./user
}

rejects '6:.*error: `printf` cannot run on a device' 'printf("%g", x[i]);'
contains 'user.c:9:3: note: the function is offloaded here' errors.txt
rejects '6:.*`malloc` cannot run' 'double *p = malloc(8 * i + 8); for (int k = 0; k <= i; k++) p[k] = x[k]; y[i] = p[i / 2];'
rejects_at_link '6:.*`elsewhere` cannot run' 'y[i] = elsewhere(x[i]);' 'double elsewhere(double);'
rejects_at_link '.*`elsewhere` has no derivative' 'y[i] = __ad_forward(elsewhere, AD_WRT(x[i], 1));' 'double elsewhere(double);'
rejects '5:.*recursion cannot run' 'y[i] = g(i);' 'static double g(int n) { return n < 2 ? 1 : g(n - 1) + g(n - 2); }'
rejects '6:.*`scale` is a variable of the host' 'y[i] = scale;' 'double scale = 2;'
rejects '6:.*`scale` is a variable of the host' 'y[i] = scale;' '_Thread_local double scale;'
rejects '6:.*no `long double`' 'y[i] = x[i] / 3.0L + x[0];'
rejects '6:.*must have a constant size' 'double a[i + 1]; for (int k = 0; k <= i; k++) a[k] = x[k]; y[i] = a[i / 2];'
rejects '6:.*cannot follow this pointer' 'y[i] = **(double **)(x + i);'
rejects '6:.*only known at run time' '(*(void (**)(void))x)();'
rejects '6:.*lies before the start of a marked array' 'y[i] = x[i] - x[i - 1];'
rejects '6:.*writes to an array that is marked AD_IN' 'x[i] = 1;'
rejects '9:3: error: a device cannot follow a pointer' '' '' '8, x, AD_OUT(y, 8)'
rejects '5:.*memory that has no shadow' '__ad_reverse(g, AD_WRT(x[i], &(double){0}), y, i);' \
    'static double g(double x, double *work, int i) { work[i] = x * x; return work[i / 2] * x; }'

ADCC_MEMORY=100K stops '5:.*no more memory for the tape of this loop' 'y[i] = 0; __ad_reverse(g, AD_WRT(x[i], y + i));' \
    'static double g(double x) { for (int k = 0; k < 100000; k++) x = x * x + 0.2; return x; }'
stops '6:.*the assertion `i < 5` failed' 'assert(i < 5); y[i] = 1;'
stops '9:3: error: marked array 1 has 64 bytes, but the function touches 72' 'y[i] = x[i + 1];'
stops '9:3: error: marked arrays 1 and 2 overlap' 'y[i] = x[i];' '' '7, AD_IN(x, 7), AD_OUT(x + 1, 7)'
stops '9:3: error: 4294967296 indices are too many' '' '' '1L << 32, AD_IN(x, 8), AD_IN(y, 8)'

cat > user.cpp <<'END'
#include <ad.hpp>
double sum(const double *x, double scale) { return ad::offload(CAPTURE(long i) { return scale * x[i]; }, 8); }
END
for capture in '[=]' '[&]'; do
    refuses '^user.cpp:2:.*cannot follow a pointer or reference' adcxx -DCAPTURE="$capture" -c user.cpp
done

# An offload is not differentiated from outside, but it may stand in a function that is, and that another file holds.
cat > model.c <<'END'
#include <ad.h>
static double term(long i, double x) { return i * x; }
double model(double x) { return x * x * x * __ad_offload(term, 2, ARGUMENT); }
END
write_main
gives "$cube" adcc -O2 -DARGUMENT=1 main.c model.c
refuses 'model.c:3:.*`__ad_offload` has no derivative' adcc -DARGUMENT=x main.c model.c
