#!/bin/bash
# Carrying bitcode does not change how a file's statics are optimised.
. "$(dirname "$0")/../script.bash"

cat > statics.c <<'END'
static int verbose;
static double total, weights[] = {1, 2, 3};
static double twice(double x) { return 2 * x; }
static double apply(double (*f)(double), double x) { return f(x); }
void complain(void);
double sum(const double *x, int n) {
  if (verbose) complain();
  for (int i = 0; i < n; i++) total += apply(twice, x[i]) * weights[1];
  return total;
}
END
for level in -O0 -O2 -O3; do
    for compiler in clang-22 adcc; do
        $compiler $level -c statics.c
        objcopy --output-target binary --only-section .text statics.o $compiler.text
    done
    cmp clang-22.text adcc.text
done
