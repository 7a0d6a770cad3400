#!/bin/bash
# A request finds what the linker finds, and so do the routines that only its derivative calls.
. "$(dirname "$0")/../script.bash"
write_cube
adcc -O2 -c main.c model.c square.c

mkdir -p root/usr/local/lib elsewhere
ar rc root/usr/local/lib/libown.a model.o square.o
gives "$cube" adcc main.o -Wl,--sysroot="$PWD/root" -lown
ar rc elsewhere/libfar.a model.o square.o
echo 'SEARCH_DIR(elsewhere) INPUT(-lfar)' > libnear.so
gives "$cube" adcc main.o -L. -lnear

ar rc elsewhere/inner.a square.o
ar rcT middle.a elsewhere/inner.a
ar rcT outer.a model.o middle.a
gives "$cube" adcc main.o outer.a

for linker in bfd gold lld; do
    printf 'program: main.o elsewhere/libfar.a\n\tadcc $^ -o $@ -fuse-ld=%s -Wl,--dependency-file=program.d\n' $linker > Makefile
    echo '-include program.d' >> Makefile
    rm -f program program.d
    make -s
    contains 'main\.o' program.d
    make -q program
done

cat > dot.c <<'END'
#include <ad.h>
#include <cblas.h>
#include <stdio.h>
double square(double);
static double f(const double *x) { return cblas_ddot(2, x, 1, x, 1); }
int main(void) {
  double x[2] = {1, 2}, dx[2] = {0, 0};
  __ad_reverse(f, AD_WRT(x, dx));
  printf("%g\n", square(dx[1]));
}
END
gives 16 adcc -O2 dot.c -l:libopenblas.a elsewhere/inner.a -lm -lpthread
gives '' adcc -O2 -I"$tests" "$tests/blas/lapack_alone.c" -llapack -fuse-ld=lld
