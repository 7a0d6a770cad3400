#!/bin/bash
# A budget that cannot bound a loop is a warning when building, and an error if the tape then outgrows it.
. "$(dirname "$0")/../script.bash"
cat > main.c <<'END'
#include <ad.h>
#include <math.h>
#include <stdlib.h>
static volatile int progress;
static double f(double y, int steps) {
  for (int t = 0; t < steps; t++) y = sin(y), progress = t;
  return y;
}
int main(int count, char **words) {
  double dy = 0;
  __ad_reverse(f, AD_WRT(0.1, &dy), atoi(words[1]));
  return !(dy > 0.9 && dy < 1);
}
END
for flags in -O0 -O2 '-O2 --ad-plan=store-all' '-O2 --ad-no-inlining'; do
    adcc $flags --ad-memory=4K main.c -o program 2> warnings.txt
    contains '^main.c:6:[0-9]+: warning: --ad-memory cannot bound the tape of this loop, because it writes volatile' warnings.txt
    ./program 10
    refuses 'main.c:6:[0-9]+: error: the tape of this loop needs more memory than --ad-memory' ./program 10000
    contains 'cannot be checkpointed, because it writes volatile' errors.txt
done
