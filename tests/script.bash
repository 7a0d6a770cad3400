# What every test script sources first. A script starts in an empty folder.
set -euo pipefail
tests=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
trap 'echo "FAIL line $LINENO: $BASH_COMMAND" >&2' ERR

fail() {
    echo "FAIL line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

# skip REASON: the machine lacks what the test needs. The test counts as ignored, not as passed.
skip() {
    echo "$*"
    exit 77
}

# Whether to try every combination, as `make test-thorough` asks.
is_thorough() { [ -n "${ADCC_TEST_THOROUGH:-}" ]; }

# prints TEXT COMMAND...: the command succeeds, and prints exactly this text.
prints() {
    local got
    got=$("${@:2}" 2>&1) || fail "${*:2} failed: $got"
    [ "$got" = "$1" ] || fail "${*:2} printed '$got', not '$1'"
}

# refuses REGEX COMMAND...: the command fails cleanly with this message, which stays in errors.txt.
refuses() {
    if "${@:2}" > errors.txt 2>&1; then fail "${*:2} succeeded"; fi
    contains "$1" errors.txt
    lacks 'panicked|Stack dump|bug report|bug in adcc' errors.txt
}

# contains REGEX FILE
contains() { grep -Eq -- "$1" "$2" || fail "nothing matches /$1/ in: $(cat "$2")"; }

# lacks REGEX FILE
lacks() { if grep -E -- "$1" "$2"; then fail "/$1/ matches in $2"; fi; }

# shows PAGE FILE: the file holds each line of the console block on that page of the manual.
shows() {
    sed -n '/^```console$/,/^```$/{/^```/!p}' "$tests/../docs/$1" | sed 's/ \.\.\.$//' > shown.txt
    while read -r line; do grep -qF -e "$line" "$2" || fail "$1 shows '$line', but: $(cat "$2")"; done < shown.txt
}

# Writes main.c, which prints the value of model(2) and its slope by both modes.
write_main() {
    cat > main.c <<'END'
#include <ad.h>
#include <stdio.h>
double model(double x);
int main(void) {
  double x = 2, dx = 0, value = __ad_reverse(model, AD_WRT(x, &dx));
  printf("%g %g %g\n", value, dx, __ad_forward(model, AD_WRT(x, 1.0)));
  return 0;
}
END
}

# Writes main.c, model.c and square.c, each of which needs the next. The program prints $cube.
cube='8 12 12'
write_cube() {
    write_main
    echo 'double square(double); double model(double x) { return x * square(x); }' > model.c
    echo 'double square(double x) { return x * x; }' > square.c
}

# gives TEXT COMPILER ARGUMENT...: the program that these arguments link prints this text.
gives() {
    rm -f program
    prints '' "${@:2}" -o program
    prints "$1" timeout 60 ./program
}

# Makes ./checkout, a git repository with the files of this one.
copy_checkout() {
    mkdir checkout
    (cd "$tests/.." && git ls-files -z --cached --others --exclude-standard | tar --create --null --ignore-failed-read -T -) |
        tar --extract --directory checkout
    git -C checkout init --quiet
    git -C checkout add .
    git -C checkout -c user.name=test -c user.email=test@example.com commit --quiet --message 'A copy'
}
