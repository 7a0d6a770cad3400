#!/bin/bash
# Sanitizers, profiles and coverage work, and a sanitizer checks a derivative too.
. "$(dirname "$0")/../script.bash"

write_cube
cat square.c model.c main.c > whole.c
for flags in -fsanitize=address -fsanitize=undefined -fsanitize=thread --coverage -fprofile-generate \
    '-fprofile-instr-generate -fcoverage-mapping' '-fcs-profile-generate -fprofile-update=atomic' -pg; do
    gives "$cube" adcc -O1 -g $flags whole.c
    gives "$cube" adcc -O1 -g $flags main.c model.c square.c
done

# A profile serves the next build.
echo 'int main(void) { return 0; }' > plain.c
for sources in plain.c 'main.c model.c square.c'; do
    adcc -O2 -fprofile-generate $sources -o counting
    LLVM_PROFILE_FILE=counts.profraw ./counting > /dev/null
    llvm-profdata-22 merge counts.profraw -o counts.profdata
    prints '' adcc -O2 -fprofile-use=counts.profdata $sources -o guided
done
prints "$cube" ./guided

cat > overrun.c <<'END'
#include <ad.h>
#include <stdlib.h>
double sum(const double *x, int n);
int main(void) {
  double *x = calloc(4, sizeof *x), *too_short = calloc(3, sizeof *x);
  __ad_reverse(sum, AD_WRT(x, too_short), 4);
  return too_short[0] != 1;
}
END
echo 'double sum(const double *x, int n) { double s = 0; while (n--) s += x[n]; return s; }' > sum.c
adcc -O1 -g -fsanitize=address overrun.c sum.c -o overrun
refuses heap-buffer-overflow ./overrun
