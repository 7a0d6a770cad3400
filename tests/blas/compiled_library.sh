#!/bin/bash
# Where adcc compiled a routine of the library itself, its rule is used, unless the source is asked for.
source "$(dirname "$0")/../script.bash"

write_main
cat >> main.c <<'END'
void dposv_(const char *, int *, int *, double *, int *, double *, int *, int *, size_t);
double model(double x) {
  int one = 1, info;
  double a = 1 / x, b = x * x;
  return dposv_("L", &one, &one, &a, &one, &b, &one, &info, 1), b;
}
END
# Its source has no slope along the matrix, which tells the two ways apart.
cat > dposv.c <<'END'
#include <ad.h>
#include <math.h>
#include <stddef.h>
void xerbla_(const char *, const int *, size_t);
void dposv_(const char *uplo, int *n, int *k, double *a, int *la, double *b, int *lb, int *info, size_t length) {
  if (*n != 1) xerbla_(NAME, &(int){2}, 6);
  *b /= ad_stop(*a), *a = sqrt(*a), *info = 0;
}
END
gives "$cube" adcc -O2 -DNAME='"DPOSV "' main.c dposv.c -lopenblas
gives '8 8 8' adcc -O2 -DNAME='"DPOSV "' --ad-lapack-source main.c dposv.c -lopenblas
adcc -O2 -DNAME='"DPOSV "' -c main.c dposv.c
gives '8 8 8' adcc --ad-lapack-source main.o dposv.o -lopenblas
gives "$cube" adcc main.o dposv.o -lopenblas
gives '8 8 8' adcc -O2 -DNAME='"SOLVE "' main.c dposv.c -lopenblas

# The rule needs the rest of the library.
echo 'void xerbla_(const char *name, const int *place, unsigned long length) {}' > xerbla.c
gives '8 8 8' adcc -O2 -DNAME='"DPOSV "' main.c dposv.c xerbla.c
