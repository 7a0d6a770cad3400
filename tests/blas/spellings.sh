#!/bin/bash
# Every routine with a model, in each precision and spelling, and with integers of 64 bits.
source "$(dirname "$0")/../script.bash"

# check LETTER SPELLING FLAG...
check() {
    local is_single=0 is_complex=0
    [[ $1 != [sc] ]] || is_single=1
    [[ $1 != [cz] ]] || is_complex=1
    adcc -DLETTER_OF_TYPE="$1" -DSINGLE=$is_single -DCOMPLEX=$is_complex -D"$2"=1 -x c "$tests/blas/checker.h" "${@:3}" -o checker
    OPENBLAS_NUM_THREADS=1 ./checker || fail "$*"
}

check d FORTRAN -O0 -lopenblas
check c CBLAS -O0 -lopenblas
check s LAPACKE -O0 -llapacke -lopenblas

is_thorough || exit 0
for letter in s d c z; do
    check $letter FORTRAN -O0 -lopenblas
    check $letter CBLAS -O1 -lopenblas
    check $letter LAPACKE -O0 -llapacke -lopenblas
done
check d FORTRAN -O0 -DNESTED=1 -lopenblas
check z FORTRAN -O2 -DNESTED=1 -lopenblas
check d FORTRAN -O0 -DWIDE=1 -lopenblas64

# Such a library may also end its names in `64_`.
nm --defined-only --extern-only "$(gcc -print-file-name=libopenblas64.a)" 2> /dev/null |
    awk '$2 == "T" && $3 ~ /^(cblas_i?[dz][a-z0-9_]+|i?[dz][a-z0-9]+_)$/ { print ".globl " $3 "64_\n" $3 "64_: jmp " $3 "@PLT" }' > renamed.s
gcc -shared -Wa,--noexecstack renamed.s -lopenblas64 -o librenamed.so
for spelling in FORTRAN CBLAS; do check z $spelling -O0 -DWIDE=1 -DSUFFIX=64_ -L. -lrenamed -Wl,-rpath,"$PWD"; done
