#!/bin/bash
# The first commands of a parallel build all unpack the headers at once, wherever they can.
. "$(dirname "$0")/../script.bash"

write_cube
export XDG_CACHE_HOME=$PWD/cache
seq 8 | xargs --max-procs 8 -I{} adcc main.c model.c square.c -o program{}
for n in $(seq 8); do prints "$cube" ./program$n; done
diff -r "$tests/../c-headers" cache/adcc/include-*

rm cache/adcc/include-*/ad.h
gives "$cube" adcc main.c model.c square.c

# No folder can be made under a file, even by root.
touch home
mkdir temporary
gives "$cube" env -u XDG_CACHE_HOME HOME="$PWD/home" TMPDIR="$PWD/temporary" adcc main.c model.c square.c
refuses 'set XDG_CACHE_HOME' env -u XDG_CACHE_HOME HOME="$PWD/home" TMPDIR="$PWD/home" adcc -c main.c
