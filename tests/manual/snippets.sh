#!/bin/bash
# Every snippet of code in the README and the manual is compiled, and gives what its page says.
. "$(dirname "$0")/../script.bash"
python3 "$tests/manual/fill.py"

gives "$(sed -n '/^\$ adcc -O2 loss.c/{n;p}' "$tests/../README.md")" adcc -O2 readme.c
for program in requests.c matrices.c rules.c; do gives '' adcc -I"$tests" -fopenmp "$program"; done
adcc -I"$tests" first_words.c && ./a.out | sed 's/^first_words.c:[0-9:]*/jump.c:1:39:/' > said.txt
shows ties.md said.txt
gives '' adcxx -std=c++17 -I"$tests" -I/usr/include/eigen3 typed.cpp -ladolc
gives '' adfc -I"$tests/fortran" module.f90
gives '' adfc blocks.ff -Wl,-z,execstack
adcxx -x hip --offload-arch=gfx90a -nogpuinc -nogpulib -include "$tests/gpu/kernels/hip_dialect.h" -O2 \
    --offload-device-only -S kernel.cu -o kernel.s
contains s_barrier kernel.s

sed -n '/^```c$/,/^```$/p' "$tests/../CONTRIBUTING.md" | sed -n '/^\/\/ The reverse/,/^CASE/p' > contributed.c
gives '' adcc -I"$tests" contributed.c

python3 fit.py

cargo init --quiet --vcs none --name manual package
mv main.rs package/src
cd package && adrustc --ad-init
CARGO_TARGET_DIR=target prints '73, gradient [6.0, 32.0]' cargo run --quiet
