#!/bin/bash
# An object made by ld -r holds the records of all its parts.
. "$(dirname "$0")/../script.bash"

write_cube
adcc -O2 -c main.c model.c square.c

ld -r model.o square.o -o both.o
gives "$cube" adcc main.o both.o
adcc -r main.o model.o -o front.o
gives "$cube" adcc front.o square.o

echo '__attribute__((weak)) double square(double x) { return 100 * x; }' > weak.c
adcc -O2 -c weak.c
ld -r weak.o square.o -o overridden.o
gives "$cube" adcc main.o model.o overridden.o

gcc -c square.c -o foreign.o
ld -r weak.o foreign.o -o mixed.o
refuses 'model\.c:1:[0-9]+: error: .*square' adcc main.o model.o mixed.o
