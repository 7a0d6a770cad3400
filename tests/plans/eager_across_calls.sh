#!/bin/bash
# A sum over calls that are not inlined needs no tape but that of one call, unless the calls write active memory.
. "$(dirname "$0")/../script.bash"
cat > main.c <<'END'
#include "case.h"
static volatile int size = 5, samples = 3000;
static double last[1];

static double dot(const double *a, const double *b) {
  double sum = 0;
  for (int i = 0; i < size; i++) sum += a[i] * b[i];
  return sum;
}

static double term(const double *x, int k) {
  double basis[5];
  for (int i = 0; i < size; i++) basis[i] = sin(x[i] * (k % 7 + 1));
  double result = dot(basis, x);
#ifdef CARRIES
  result += last[0] / 2, last[0] = result;
#endif
  return result;
}

static inline __attribute__((always_inline)) double f(const double *x) {
  double sum = 0;
  last[0] = 0;
  for (int k = 0; k < samples; k++) sum += term(x, k) * term(x, k + 1) / 3000;
  return sum;
}
CASE(5, AT(0.1, 0.2, 0.3, 0.4, 0.5))
END
adcc -O2 -I"$tests" --ad-no-inlining --ad-report --ad-memory=2K main.c -o program 2> report.txt
contains '^main.c:24:[0-9]+: remark: loop is reversed eagerly' report.txt
./program
adcc -O2 -I"$tests" --ad-no-inlining --ad-report -DCARRIES main.c -o program 2> report.txt
contains '^main.c:24:[0-9]+: remark: loop is taped, not eager' report.txt
./program
