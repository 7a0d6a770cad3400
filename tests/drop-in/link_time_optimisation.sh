#!/bin/bash
# Objects made with -flto carry requests and bodies like any others.
. "$(dirname "$0")/../script.bash"

write_cube
echo 'static double k; void set(double v) { k = v; } double square(double x) { return k * x * x; }' > square.c
echo 'void set(double); __attribute__((constructor)) static void start(void) { set(1); }' >> model.c
for flags in -flto '-flto=thin -fuse-ld=lld' '-flto -ffat-lto-objects -fuse-ld=lld'; do
    gives "$cube" adcc -O2 $flags main.c model.c square.c
done

adcc -O2 -flto -c model.c square.c
"$(clang-22 -print-prog-name=llvm-ar)" rcs libmodel.a model.o square.o
adcc -O2 -c main.c
gives "$cube" adcc -flto main.o libmodel.a
