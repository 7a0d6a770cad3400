#!/bin/bash
# A body that adcc did not compile is a located error at link time, which leaves no program.
. "$(dirname "$0")/../script.bash"

write_cube
adcc -O2 -c main.c model.c
gcc -O2 -c square.c
gcc -O2 -shared -fPIC square.c -o libsquare.so

for provider in square.o '-L. -lsquare' ''; do
    refuses 'model\.c:1:[0-9]+: error: .*square' adcc main.o model.o $provider -o program
    contains 'main\.c:5:' errors.txt
    contains 'AD_PARTIAL' errors.txt
    [ ! -e program ]
done

# A shared library comes before an archive of the same name, unless the link says otherwise.
adcc -O2 -c square.c
ar rcs libsquare.a square.o
refuses 'error: .*square' adcc main.o model.o -L. -lsquare
gives "$cube" adcc main.o model.o -L. -Wl,-Bstatic -lsquare -Wl,-Bdynamic

# Code that no derivative flows through may lie anywhere.
echo 'int power(void) { return 3; }' | gcc -x c -shared -fPIC - -o libpower.so
echo 'int power(void); double model(double x) { double y = 1; for (int i = power(); i--;) y *= x; return y; }' > model.c
gives "$cube" adcc -O2 main.o model.c -Wl,--as-needed -L. -lpower -Wl,-rpath,"$PWD"
