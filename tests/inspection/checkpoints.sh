#!/bin/bash
# A run that is too long for its tape can be inspected too.
. "$(dirname "$0")/../script.bash"

for what in nan rounding profile; do
    adcc -O2 --ad-inspect=$what -I "$tests" --ad-memory=256K "$tests/plans/replayed_text.c" -o program 2> warnings.txt
    prints '' cat warnings.txt
    ./program
done
