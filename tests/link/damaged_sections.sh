#!/bin/bash
# A section of another version, or a damaged one, is an error that names its object.
. "$(dirname "$0")/../script.bash"

write_cube
adcc -c main.c model.c square.c
objcopy --dump-section .adcc.bc=good model.o

# with_section FILE: makes bad.o, which is model.o with this section.
with_section() { objcopy --update-section .adcc.bc="$1" model.o bad.o; }
# overwritten OFFSET TEXT
overwritten() {
    cp good changed
    printf "$2" | dd of=changed bs=1 seek="$1" conv=notrunc status=none
    with_section changed
}

overwritten 4 '\143'
refuses 'error: bad\.o: .*version 99.*compile it again' adcc main.o bad.o square.o
for offset in 0 8 16 24 500; do
    overwritten $offset 'rubbish!'
    refuses 'error: bad\.o: .*damaged' adcc main.o bad.o square.o
done
for length in 3 100; do
    head -c $length good > short
    with_section short
    ar rcs libbad.a bad.o
    refuses 'error: libbad\.a\(bad\.o\): .*damaged' adcc main.o libbad.a square.o
done
[ ! -e a.out ]

refuses 'nosuchlibrary' adcc main.o model.o square.o -lnosuchlibrary
head -c 100 square.o > truncated.o
refuses 'truncated\.o' adcc main.o model.o square.o truncated.o

# A function that was in such a file is not said to have no body.
ar rc libsquare.a square.o
adcc -flto -c square.c -o bitcode.o
for file in square.o libsquare.a bitcode.o; do
    for length in 0 2 60 1000; do
        head -c $length $file > cut_$file
        refuses "error: cut_$file.*cut short or damaged" adcc main.o model.o cut_$file
        lacks AD_INACTIVE errors.txt
    done
done
