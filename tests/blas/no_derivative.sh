#!/bin/bash
# Where a factorisation gives a result no derivative, the program stops at the call, unless the user accepts that.
source "$(dirname "$0")/../script.bash"

cat > model.c <<'END'
#include <ad.h>
#include <lapacke.h>
#include <stdio.h>
static double f(const double *x, int which) {
  double a[4] = {1 + x[0], x[1], x[1], which == 'z' ? x[2] : 1 + x[2]}, w[2], none[2];
  if (which == 'q') return LAPACKE_dgeqrf(LAPACK_COL_MAJOR, 2, 2, a, 2, w), a[3];
  if (which == 'z') return LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'N', 2, 2, a, 2, w, none, 1, none, 1, none), w[0] + w[1];
  LAPACKE_dsyev(LAPACK_COL_MAJOR, which == 'l' ? 'N' : 'V', 'L', 2, a, 2, w);
  return which == 'l' ? w[1] : a[0];
}
static double slope(const double *x) { return __ad_forward(f, AD_WRT(x, ((double[]){1, 2, 3})), 'l'); }
int main(int count, char **words) {
  double x[3] = {0}, dx[3] = {0};
  if (*words[1] == 'n') __ad_reverse(slope, AD_WRT(x, dx));
  else if (*words[1] == 'f') __ad_forward(f, AD_WRT(x, ((double[]){1, 2, 3})), 'q');
  else __ad_reverse(f, AD_WRT(x, dx), *words[1]);
  printf("%g\n", dx[0] + dx[2]);
}
END
adcc -O1 model.c -llapacke -lopenblas -o model
refuses 'model.c:8:[0-9]*: error: some eigenvalues are equal, and the result has no derivative' ./model largest
refuses 'model.c:8:[0-9]*: error: some eigenvalues are equal, and the result has no derivative' ./model vector
refuses 'model.c:8:[0-9]*: error: some eigenvalues are equal, where adcc finds no second derivative' ./model nested
refuses 'model.c:7:[0-9]*: error: some singular values are 0 or equal' ./model zero
refuses 'model.c:6:[0-9]*: error: .*`geqrf` jump' ./model qr
refuses 'model.c:6:[0-9]*: error: .*`geqrf` jump' ./model forward

adcc -O1 --ad-accept-ties model.c -llapacke -lopenblas -o model
prints 1 ./model largest
