#!/bin/bash
# Exit status and signals pass through, and a failed or interrupted build leaves no output.
. "$(dirname "$0")/../script.bash"

mkdir out temporary
export TMPDIR=$PWD/temporary
status_of() { "$@" > /dev/null 2>&1 && echo 0 || echo $?; }

echo 'int main(void) { return missing; }' > broken.c
prints "$(clang-22 -c broken.c 2>&1)" bash -c '! adcc -c broken.c'
prints 1 status_of adcc -c broken.c -o out/broken.o

cat > refused.c <<'END'
#include <ad.h>
static double square(double x) { return x * x; }
double slope(double x) { return __ad_differentiate(square, 5)(x); }
END
touch out/stale.o
refuses '^refused\.c:3:[0-9]+: error: ' adcc -c refused.c -o out/stale.o
lacks '^clang' errors.txt
prints 1 status_of adcc refused.c -o out/program

refuses 'store-all' adcc --ad-plan=fastest -c broken.c
refuses 'ad-plan' adcc --ad-pla=auto -c broken.c
adcc --ad-help > help.txt
contains '--ad-plan' help.txt

write_cube
printf '#!/bin/sh\nexit 42\n' > failing-linker
chmod +x failing-linker
refuses 'exit code 42' adcc main.c model.c square.c --ld-path=./failing-linker -o out/program
refuses 'cannot run ld.nosuch' adcc main.c model.c square.c -fuse-ld=nosuch -o out/program

# The compiler waits for a header that is a pipe. Opening the other end returns once it has got that far.
mkfifo slow.h
echo '#include "slow.h"' > slow.c
adcc -c slow.c -o out/slow.o &
exec 3> slow.h
kill -TERM $!
wait $! && status=0 || status=$?
[ $status = 143 ]
prints '' find out temporary -mindepth 1
