#!/bin/bash
# A rule holds for requests that are made in its file or reach its code, and for no others.
. "$(dirname "$0")/../script.bash"

write_cube
rule='#include <ad.h>
double square(double), ten(double);
AD_PARTIAL(square, 0, ten);'
echo 'double ten(double x) { return 10; }' > ten.c
adcc -O2 -c main.c model.c square.c ten.c
ar rcs libten.a ten.o
for file in main model; do
    { echo "$rule"; cat $file.c; } > ruled_$file.c
    adcc -O2 -c ruled_$file.c
done
echo "$rule int bystander(void) { return 1; }" > bystander.c

# Only the rule refers to the archive's member.
gives '8 24 24' adcc ruled_main.o model.o square.o libten.a
gives '8 24 24' adcc main.o ruled_model.o square.o libten.a
gives "$cube" adcc main.o model.o square.o bystander.c ten.o

gcc -c square.c -o foreign.o
gives '8 24 24' adcc main.o ruled_model.o foreign.o ten.o
