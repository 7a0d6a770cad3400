#!/bin/bash
# A library's state cannot be put back. A matrix that takes several runs is right, or the program stops.
. "$(dirname "$0")/../script.bash"

cat > library.c <<'END'
static int draws;
double next_gain(void) { return ++draws; }
void draw(double *gain) { *gain = ++draws; }
double table(int i) { return 1; }
END
cat > main.c <<'END'
#include <ad.h>
#include <stdio.h>
double next_gain(void), table(int);
void draw(double *);
static double x[5000], y[N], J[N][N], clock;
static void f(const double *x, double *y) {
  double gain;
  GAIN;
  clock++;
  for (int i = 0; i < N; i++) y[i] = clock * gain * x[i] + x[i + FAR];
}
int main(void) {
  __ad_jacobian(J, f, AD_IN(x, N), AD_OUT(y, N));
  printf("%g %g\n", J[N - 1][N - 1], clock);
}
END
gcc -c library.c -o foreign.o
stops() {
    adcc -O2 main.c foreign.o "${@:2}" -o program
    refuses "main\.c:[0-9]+:[0-9]+: error: $1" ./program
}

gives '1 1' adcc -O2 main.c foreign.o -DN=20 -DFAR=1 '-DGAIN=gain = table(1)'
gives '1 1' adcc -O2 main.c foreign.o -DN=8 -DFAR=1 '-DGAIN=draw(&gain)'
stops 'this matrix takes several runs' -DN=20 -DFAR=1 '-DGAIN=gain = next_gain()'
stops 'this matrix takes several runs' -DN=20 -DFAR=1 '-DGAIN=draw(&gain)'
stops 'the function goes far beyond' -DN=8 -DFAR=4000 '-DGAIN=draw(&gain)'

# The link step sees what another file does.
gives '1 1' adcc -O2 main.c library.c -DN=20 -DFAR=4000 '-DGAIN=draw(&gain)'
