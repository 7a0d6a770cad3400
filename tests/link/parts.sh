#!/bin/bash
# A large link is compiled in parts, side by side within make's limit, and an edit compiles few of them again.
. "$(dirname "$0")/../script.bash"
export ADCC_CACHE_DIR=$PWD/cache
write_main
for file in 0 1 2 3; do
    for ((k = file; k < 80; k += 4)); do
        echo "double sin(double); double term$k(double x) { double s = x;"
        for j in 1 2 3 4 5 6 7 8 9 10 11 12; do echo "  s += sin($k.$j * s) * x / 64;"; done
        echo "  return s; }"
    done > terms$file.c
done
{
    for ((k = 0; k < 80; k++)); do echo "double term$k(double);"; done
    echo 'double model(double x) { double sum = 0;'
    for ((k = 0; k < 80; k++)); do echo "  sum += term$k(x / 100);"; done
    echo '  return sum; }'
} > model.c
adcc -O1 --ad-report -c main.c model.c terms?.c

agrees() { ./program | awk '{ exit !($2 == $3 && $2 > 0.8) }' || fail "the modes differ: $(./program)"; }
counts() { sed -En 's/.*; ([0-9]+) of ([0-9]+) parts came from the cache/\1 \2/p' report.txt; }

# This clang notes how many of it run at once.
mkdir slow running
cat > slow/clang-22 <<END
#!/bin/bash
if [[ " \$* " == *' -x ir '* ]]; then
    touch "$PWD/running/\$\$" && sleep 0.3 && ls "$PWD/running" | wc -l >> "$PWD/at_once"
    trap 'rm "$PWD/running/\$\$"' EXIT
fi
"$(command -v clang-22)" "\$@"
END
chmod +x slow/clang-22
export PATH=$PWD/slow:$PATH
printf 'program:\n\t+adcc main.o model.o terms?.o -o program 2> report.txt\n' > Makefile
ADCC_JOBS=8 TERM=xterm script -qec 'make -s -j2 > make.txt 2>&1' /dev/null
prints 2 bash -c 'sort -n at_once | tail -1'
lacks . make.txt
lacks $'\r' report.txt
contains 'remark: [0-9.]+ s for `term[0-9]+`' report.txt
agrees
read -r _ parts < <(counts)
((parts >= 6)) || fail "$parts parts"
before=$(./program)

sed -i 's/^double sin(double); double term77(double x) { double s = x;/& s += x * x * x;/' terms1.c
adcc -O1 -c terms1.c
adcc main.o model.o terms?.o -o program 2> report.txt
agrees
[ "$(./program)" != "$before" ] || fail 'the edit was lost'
read -r hits parts < <(counts)
((parts - hits <= 2)) || fail "only $hits of $parts parts came from the cache"

mv program from_cache
ADCC_JOBS=1 ADCC_CACHE_SIZE=0 TERM=xterm script -qec 'adcc main.o model.o terms?.o -o program' terminal.txt > /dev/null
contains "compiling derivatives, part [0-9]+ of $parts" terminal.txt
cmp program from_cache
ADCC_JOBS=none refuses "ADCC_JOBS is 'none'" adcc main.o model.o terms?.o
