#!/bin/bash
# A request reaches through objects and archives, however the command line names them.
. "$(dirname "$0")/../script.bash"

write_cube
adcc -O2 -c main.c model.c square.c
ar rcs libboth.a square.o model.o
ar rcs libmodel.a model.o
ar rcs libsquare.a square.o
ar rcs libmain.a main.o
mkdir thin
ar rcsT thin/libthin.a model.o square.o

gives "$cube" adcc main.c model.c square.c
gives "$cube" adcc main.o model.o square.o
gives "$cube" adcc main.o libboth.a
gives "$cube" adcc main.o -L. -lboth
gives "$cube" adcc main.o -l:libboth.a -L .
gives "$cube" adcc main.o -Lthin -lthin
gives "$cube" adcc -L. -lmain -lboth
gives "$cube" adcc -static main.o libboth.a
gives "$cube" adcc main.o -Wl,--start-group libsquare.a libmodel.a -Wl,--end-group
gives "$cube" adcc -Wl,--whole-archive libboth.a -Wl,--no-whole-archive main.o
gives "$cube" adcc main.o libboth.a -s -Wl,--gc-sections,--as-needed
gives "$cube" adcc main.o libboth.a -fuse-ld=gold
gives "$cube" adcc main.o libboth.a --ld-path=ld.lld-22
gives "$cube" adcc libsquare.a libmodel.a main.o -fuse-ld=lld
gives "$cube" adcc main.o -Wl,--start-lib model.o square.o -Wl,--end-lib -fuse-ld=lld

echo '/* A script in place of a library. */ GROUP ( libsquare.a , -lmodel )' > libscript.so
gives "$cube" adcc main.o -L. -lscript

strip --strip-unneeded libboth.a
gives "$cube" adcc main.o libboth.a
