#!/bin/bash
# The report shows that each transformation fires where it is legal, and says why not where it is not.
. "$(dirname "$0")/../script.bash"
tests=$(cd "$(dirname "$0")/.." && pwd)

says() { contains "$1" report.txt; }

adcc -O2 --ad-report -I"$tests" -c "$tests/c/eager_sums.c" 2> report.txt
says 'eager_sums.c:9:[0-9]+: remark: loop is reversed eagerly'
for line in 21 32 44; do says "eager_sums.c:$line:[0-9]+: remark: loop is taped, not eager: an iteration may read"; done
says 'eager_sums.c:56:[0-9]+: remark: loop is taped, not eager: active memory that it reads may be overwritten'
for line in 65 71; do says "eager_sums.c:$line:[0-9]+: remark: loop is taped, not eager: an active value passes"; done

adcc -O2 --ad-report -I"$tests" -c "$tests/c/stencils_that_may_overlap.c" 2> report.txt
says 'overlap.c:14: remark: active.* 5 read from a snapshot'
says 'overlap.c:13:[0-9]+: remark: loop is taped.* up to 0 bytes an iteration'
says 'overlap.c:13:[0-9]+: remark: loop is taped.* up to 32 bytes an iteration'

adcc -O2 -I"$tests" -c "$tests/c/eager_sums.c" 2> report.txt
[ ! -s report.txt ] || fail "a report was printed unasked"

adcc -O2 --ad-report -I"$tests" -c "$tests/plans/batches.c" 2> report.txt
for line in 13 24 38 49 63; do says "batches.c:$line:[0-9]+: remark: loop runs in batches"; done
says 'batches.c:49:[0-9]+: remark: loop is reversed eagerly'
for line in 103 110; do says "batches.c:$line:[0-9]+: remark: loop is not batched"; done

adcc -O2 --ad-report -I"$tests" -c "$tests/plans/factorisations.c" 2> report.txt
[ "$(grep -c 'factorisations.c:19: remark: .*reloaded after undoing' report.txt)" = 2 ] || fail "both factors are undone"
says 'factorisations.c:44: remark: .*reloaded after undoing'
says 'factorisations.c:57: remark: .*read from a snapshot'

adcc -O2 --ad-report -I"$tests" -c "$tests/plans/stages.c" 2> report.txt
says 'stages.c:8:[0-9]+: remark: loop is replayed from checkpoints if'

adcc -O2 --ad-report -I"$tests" -c "$tests/plans/fusion.c" 2> report.txt
[ "$(grep 'fused into' report.txt | grep -Eo 'fusion.c:[0-9]+' | cut -d: -f2 | xargs)" = "10 11 12 10 11 12" ] ||
    fail "the loops of the chain, and no others, are fused in both modes"
