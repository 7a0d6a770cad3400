#!/bin/bash
# The cache of compiled derivatives never changes a program, whatever has happened to it.
. "$(dirname "$0")/../script.bash"
export ADCC_CACHE_DIR="$PWD/the cache"
write_cube
adcc -O1 --ad-report -c main.c model.c square.c

# link HITS [COMMAND]: links, and so many parts come from the cache.
link() {
    ${2:-adcc} main.o model.o square.o -o program 2> report.txt
    contains "; $1 of 1 parts came from the cache" report.txt
}
same_again() { link "$@" && cmp program first; }

link 0
cp program first
same_again 1
contains 'the plan of this reverse request' report.txt
prints "$cube" ./program

mv 'the cache' moved
ADCC_CACHE_DIR=$PWD/moved same_again 1
ADCC_CACHE_DIR=$PWD/moved ADCC_CACHE_SIZE=0 same_again 0
ADCC_CACHE_SIZE=0 same_again 0
[ ! -e 'the cache' ] || fail 'a cache that is off was written'
ADCC_CACHE_DIR=$PWD/main.c/cannot-exist same_again 0
ADCC_CACHE_DIR= XDG_CACHE_HOME=$PWD/home same_again 0
ls home/adcc/derivatives/*.adcc-cache > /dev/null
ADCC_CACHE_SIZE=lots refuses "ADCC_CACHE_SIZE is 'lots'" adcc main.o model.o square.o

mv moved 'the cache'
for damage in 'truncate -s 0' 'truncate -s -1' 'sed -i s/\.text/.test/'; do
    $damage 'the cache'/*
    same_again 0
    same_again 1
done

echo mine > 'the cache/notes.txt'
echo 'left by a kill' > 'the cache/unfinished-1.adcc-cache'
adcc --ad-clear-cache
prints notes.txt ls 'the cache'
for k in 1 2 3 4; do adcc main.o model.o square.o -o "program$k" 2> /dev/null & done
wait
for k in 1 2 3 4; do cmp "program$k" first; done
same_again 1

# What the key covers: adcc's own build, the flags, the code and the rules.
mkdir other
cp "$(command -v adcc)" "$(command -v adcc-engine)" other
link 1 other/adcc
echo >> other/adcc-engine
link 0 other/adcc
# A budget shows only in a derivative that has a tape.
echo 'int steps = 9; double square(double x) { for (int i = steps; i--;) x = 1 / (1 + x * x); return x; }' > square.c
adcc -O1 -c square.c
for flags in -O1 -O2 '-O1 -fno-vectorize' '-O1 --ad-memory=1M' '-O1 --ad-memory=2M'; do
    adcc $flags --ad-report -c main.c
    link 0
done
echo 'double square(double x) { return 2 * x * x; }' > square.c
adcc -O1 -c square.c
link 0
prints '16 24 24' ./program
printf '#include <ad.h>\nAD_INACTIVE(square);\n' >> square.c
adcc -O1 -c square.c
link 0
prints '16 8 8' ./program

adcc -O3 --ad-report -c main.c
ADCC_CACHE_SIZE=12K link 0
[ "$(cat 'the cache'/*.adcc-cache | wc -c)" -le 12288 ] || fail 'the cache is larger than it may be'
link 1
