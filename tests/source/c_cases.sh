#!/bin/bash
# Every C case gives the same result when gcc builds its derivatives from emitted C, or is refused for an extension.
. "$(dirname "$0")/../script.bash"
"$tests/source/cases" gcc > log.txt || fail "$(cat log.txt)"
prints "$(cat "$tests/source/beyond_c99.txt")" sh -c "sed -n 's/^refused //p' log.txt"
