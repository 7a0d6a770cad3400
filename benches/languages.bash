# What the comparisons of another language with C source first. It moves to an empty folder.
c=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)/gradients
flags=(-O3 -march=native)
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
cd "$build"

printf '%-6s %-8s %12s %12s %6s %10s\n' kernel language function/ms gradient/ms ratio error
adcc "${flags[@]}" -c "$c/harness.c"

# build_in_c KERNEL: makes the program C, and reference.o, which leaves `primal` and `by_tool` to another language.
build_in_c() {
    local compile=(adcc "${flags[@]}" -fno-math-errno -I "$c" -c "$c/kernels/$1.c")
    "${compile[@]}" -DREFERENCE -o reference.o
    "${compile[@]}" -DTOOL_ADCC -o tool.o
    adcc harness.o reference.o tool.o -o C
    objcopy --localize-symbol primal reference.o
}

field() { sed "s/.*\"$1\": \([^,}]*\).*/\1/"; }
milliseconds() { "./$1" time "$2" 1 0.5 | field ms; }

# compare KERNEL PROGRAM...: prints a row for each, and fails if a gradient is wrong.
compare() {
    for language in "${@:2}"; do
        awk -v kernel="$1" -v language="$language" -v primal="$(milliseconds "$language" primal)" \
            -v tool="$(milliseconds "$language" tool)" -v error="$("./$language" check tool 1 | field gradient_error)" \
            'BEGIN { printf "%-6s %-8s %12.2f %12.2f %6.2f %10.1e\n", kernel, language, primal, tool, tool / primal, error
                     exit error > 1e-6 }'
    done
}
