#!/bin/bash
# Preprocessing, dependency files, assembly, bitcode and standard input work as with clang.
. "$(dirname "$0")/../script.bash"

write_cube
adcc -c model.c square.c

prints 1 adcc -E -P -x c - <<< __ADCC__
prints '' adcc -Werror -fsyntax-only main.c
gives "$cube" adcc -x c - -x none model.o square.o < main.c

adcc -E main.c -o main.i
gives "$cube" adcc main.i model.o square.o
adcc -O2 -S main.c model.c
gives "$cube" adcc -Werror main.s model.s square.o
adcc -O2 -c -emit-llvm main.c model.c
gives "$cube" adcc -O2 main.bc model.bc square.o
gives "$cube" adcc -O2 -save-temps main.c model.c square.c

adcc -MD -c main.c
contains '^main\.o: main\.c' main.d
adcc -M main.c > all.d
cmp main.d all.d
prints '' make --silent --question --file main.d main.o
adcc -MM -MT goal main.c > user.d
prints 'goal: main.c' cat user.d

printf '#include <ad.h>\n#include <stdio.h>\n' > common.h
adcc -x c-header common.h -o common.pch
gives "$cube" adcc -include-pch common.pch main.c model.o square.o

adcc -O2 -g -c main.c -o first.o
adcc -O2 -g -c main.c -o second.o
cmp first.o second.o
