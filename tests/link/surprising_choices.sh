#!/bin/bash
# Versions, scripts, common symbols and ld -r can make the linker choose another definition than the first that is named.
. "$(dirname "$0")/../script.bash"

write_main
echo '__attribute__((weak)) double model(double x) { return 3 * x; }' > weak3.c
echo '__attribute__((weak)) double model(double x) { return 4 * x; }' > weak4.c
echo 'double model(double x) { return 5 * x; }' > strong5.c
echo 'int table = 1; double model(double x) { return 6 * x; }' > member6.c
echo 'int helper(void) { return 1; } double model(double x) { return 7 * x; }' > member7.c
echo 'double second(double x) { return 8 * x; }' > second.c
(cat second.c && echo '__asm__(".symver second,model@@V2");') > versioned.c
echo 'int table;' > common.c
adcc -O2 -fcommon -ffunction-sections -c ./*.c
gcc -O2 -c weak4.c -o foreign4.o
for name in strong5 member6 member7; do ar rc lib$name.a $name.o; done
no_body='main\.c:[0-9]+:[0-9]+: error: .*model'

echo 'V2 { global: model; };' > versions
refuses "$no_body" adcc main.o weak3.o versioned.o -Wl,--version-script=versions
echo 'model=second;' > assign.ld
echo 'INCLUDE assign.ld' > include.ld
echo 'PROVIDE(model = second);' > provide.ld
refuses "$no_body" adcc main.o strong5.o second.o assign.ld
refuses "$no_body" adcc main.o strong5.o second.o include.ld
gives '10 5 5' adcc main.o strong5.o second.o provide.ld

gives '12 6 6' adcc main.o weak3.o common.o libmember6.a
gives '6 3 3' adcc main.o weak3.o common.o libmember6.a -fuse-ld=gold

ld -r foreign4.o weak3.o -o foreign_first.o
ld -r weak3.o foreign4.o -o foreign_last.o
ld -r weak4.o weak3.o -o both.o
refuses "$no_body" adcc main.o foreign_first.o
gives '6 3 3' adcc main.o foreign_last.o
gives '8 4 4' adcc main.o both.o

# adcc does not follow EXTERN, so here only the linker knows. It also confirms what is right.
echo 'EXTERN(helper)' > extern.ld
for linker in bfd gold lld; do
    gives '6 3 3' adcc -fuse-ld=$linker main.o weak3.o weak4.o -Wl,--gc-sections -s
    gives '10 5 5' adcc -fuse-ld=$linker main.o libstrong5.a -Wl,--gc-sections -s
    refuses 'differentiated `model` of weak3.o, but the linker chose another' \
        adcc -fuse-ld=$linker extern.ld main.o weak3.o libmember7.a
done
refuses 'differentiated `model` of libstrong5.a\(strong5.o\), but' adcc extern.ld libmember7.a main.o libstrong5.a
