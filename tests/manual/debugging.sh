#!/bin/bash
# The page on debugging shows what its commands really print.
. "$(dirname "$0")/../script.bash"

cp "$tests"/../examples/{find-a-nan/springs.c,profile/flame.f90,rounding-error/variance.c} .
python3 "$tests/manual/follow.py" "$tests/../docs/debugging.md"
