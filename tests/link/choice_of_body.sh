#!/bin/bash
# The derivative is that of the definition which the linker chooses.
. "$(dirname "$0")/../script.bash"

write_main
echo '__attribute__((weak)) double model(double x) { return 3 * x; }' > weak3.c
echo '__attribute__((weak)) double model(double x) { return 4 * x; }' > weak4.c
echo 'double model(double x) { return 5 * x; }' > strong5.c
echo 'double model(double x) { return 6 * x; }' > strong6.c
adcc -O2 -c main.c weak3.c weak4.c strong5.c strong6.c
ar rcs lib5.a strong5.o
ar rcs lib6.a strong6.o

gives '6 3 3' adcc main.o weak3.o weak4.o
gives '8 4 4' adcc main.o weak4.o weak3.o
gives '10 5 5' adcc main.o weak3.o strong5.o
gives '6 3 3' adcc main.o weak3.o lib5.a
gives '10 5 5' adcc main.o lib5.a lib6.a
gives '12 6 6' adcc main.o strong6.o lib5.a
gives '12 6 6' adcc lib5.a main.o lib6.a
gives '10 5 5' adcc lib5.a main.o lib6.a -fuse-ld=lld

# Two members of one name, as CMake makes from sources in different folders.
mkdir other
echo 'int unrelated;' | adcc -x c -c - -o other/strong5.o
ar qcs libtwins.a other/strong5.o strong5.o
gives '10 5 5' adcc main.o libtwins.a

# A weak default that stands beside the request gives way too.
cat main.c weak3.c > with_default.c
gives '6 3 3' adcc -O2 with_default.c
gives '10 5 5' adcc -O2 with_default.c strong5.o

gcc -c strong6.c -o foreign.o
refuses 'main\.c:[0-9]+:[0-9]+: error: .*model' adcc main.o weak3.o foreign.o
refuses 'main\.c:[0-9]+:[0-9]+: error: .*model' adcc main.o strong5.o -Wl,--wrap=model
