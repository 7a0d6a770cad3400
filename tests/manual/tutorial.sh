#!/bin/bash
# The tutorial runs as it is written, and both languages find the same fit.
. "$(dirname "$0")/../script.bash"

python3 "$tests/manual/follow.py" "$tests/../docs/tutorial.md"
contains '<svg' fit.svg
./fit > /dev/null && mv fit.txt from_c.txt
./fit_f > /dev/null
diff --ignore-space-change from_c.txt fit.txt
