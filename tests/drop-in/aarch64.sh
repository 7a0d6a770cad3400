#!/bin/bash
# A few programs that are compiled for AArch64 and run under an emulator. `make test-aarch64` runs the whole suites.
. "$(dirname "$0")/../script.bash"

emulated() { qemu-aarch64 -L /usr/aarch64-linux-gnu "$@"; }

write_cube
adcc --target=aarch64-linux-gnu -O2 -c main.c model.c square.c
aarch64-linux-gnu-ar rcs libmodel.a model.o square.o
for target in --target=aarch64-linux-gnu '-target aarch64-linux-gnu'; do
    adcc $target main.o -L. -lmodel -o program
    prints "$cube" emulated program
done

for source in c/calling_conventions.c c/complex_precisions.c ties/values_stay.c; do
    adcc --target=aarch64-linux-gnu -O2 -I "$tests" "$tests/$source" -o program
    prints '' emulated program
done

echo 'void *__ad_request(int, void *); double f(double); double g(double x) { return ((double (*)(double))__ad_request(0, f))(x); }' > other.c
refuses 'other.c:1:.*cannot make derivatives for riscv64' adcc --target=riscv64-linux-gnu -c other.c
prints '' adcc --target=riscv64-linux-gnu -c square.c
