#!/bin/bash
# --ad-print-stages shows each stage's code, also for a derivative that the link makes, and changes no result.
. "$(dirname "$0")/../script.bash"

write_cube
adcc -O2 --ad-print-stages main.c model.c square.c -o program 2> stages.ll
prints "$cube" ./program
for stage in prepared restructured linearised transposed; do contains "^; $stage$" stages.ll; done
contains '^define .*sweep' stages.ll
contains ' = fmul ' stages.ll
