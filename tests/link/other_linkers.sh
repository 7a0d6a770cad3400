#!/bin/bash
# gcc links an object whose requests were met, and points to adcc for one whose were not.
. "$(dirname "$0")/../script.bash"

write_cube
cat square.c model.c main.c > whole.c
adcc -O2 -fPIC -c whole.c main.c model.c square.c

gives "$cube" gcc whole.o -lm
readelf -S --wide program > sections.txt
lacks adcc sections.txt

refuses 'link_it_with_adcc' gcc main.o model.o square.o -lm
refuses 'link_it_with_adcc' gcc main.o model.o square.o -Wl,--gc-sections
refuses 'link_it_with_adcc' gcc -shared main.o model.o square.o
