#!/bin/bash
# The headers raise no warning under any standard, and parse under plain clang and gcc.
. "$(dirname "$0")/../script.bash"

cat > uses.c <<'END'
#include <ad.h>
static double wave(double x) { return x * x; }
static double wave_slope(double x) { return 2 * x; }
static void note(double x) { (void)x; }
AD_PARTIAL(wave, 0, wave_slope);
AD_INACTIVE(note);
static double loss(const double *w, int n, double scale) {
  note(scale);
  return wave(w[n - 1]) * ad_stop(scale);
}
int main(void) {
  double w[1] = {1}, dw[1] = {0}, dscale = 0;
  double (*slope)(double) = __ad_differentiate(wave, 0);
  double value = __ad_reverse(loss, AD_WRT(w, dw), 1, AD_WRT(2.0, &dscale));
  return slope(value) + __ad_forward(loss, AD_WRT(w, dw), 1, AD_WRT(2.0, 1.0)) > 0 ? 0 : 1;
}
END
cp uses.c uses.cpp
# Found by -I, the headers lose the silence that a system header enjoys.
cp -r "$tests/../c-headers" include
strict='-Wall -Wextra -pedantic -Werror'

for standard in c99 c11 c17 c2x; do
    prints '' adcc -std=$standard $strict -c uses.c
    for compiler in adcc clang-22 gcc; do prints '' $compiler -std=$standard $strict -Iinclude -fsyntax-only uses.c; done
done
for standard in c++11 c++14 c++17 c++20 c++23; do
    prints '' adcxx -std=$standard $strict -c uses.cpp
    for compiler in adcxx clang++-22 g++; do prints '' $compiler -std=$standard $strict -Iinclude -fsyntax-only uses.cpp; done
done
