#!/bin/bash
# A program's own function may have the name of one in the C library, and is not taken for that.
. "$(dirname "$0")/../script.bash"

write_main
# try TYPE NAME PARAMETERS BODY CALL: model is this call, and its own definition computes x * x.
try() {
    echo "$1 $2($3) { $4 }" > own.c
    (echo "$1 $2($3); double model(double x) { $5 }" && cat main.c) > user.c
    adcc -std=c11 -w -O2 "${@:6}" -c own.c user.c
    gives '4 4 4' adcc user.o own.o
}
for name in y1 j0 pow10 finite erf cbrt drem random time; do
    try double $name 'double x' 'return x * x;' "return $name(x);"
done
try double access 'const double *a, int i' 'return a[i] * a[i];' 'return access(&x, 0);'
try void write 'double *to, double x' '*to = x * x;' 'write(&x, x); return x;'
try void sincos 'double x, double *s, double *c' '*s = x * x, *c = 0;' 'double s, c; sincos(x, &s, &c); return s + c;'
try double exp 'double x' 'return x * x;' 'return exp(x);' -fno-builtin

try double y1 'double x' 'return x * x;' 'return y1(x);'
ar rc libown.a own.o
gives '4 4 4' adcc user.o libown.a
gcc -std=c11 -O2 -fPIC -c own.c -o foreign.o
gcc -shared foreign.o -o libforeign.so
for definition in foreign.o ./libforeign.so; do
    refuses 'user\.c:1:[0-9]+: error: `y1` has no derivative' adcc user.o $definition
done

# With no such definition it is the library's, and any linker will do.
gives '-0.107032 0.563892 0.563892' adcc user.o -lm
gives '-0.107032 0.563892 0.563892' adcc user.o -static -lm
gives '-0.107032 0.563892 0.563892' gcc user.o -lm
