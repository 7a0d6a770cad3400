#!/bin/bash
# A debugger stops inside a derivative at the original's lines.
. "$(dirname "$0")/../script.bash"

write_main
cat > model.c <<'END'
#include <math.h>
double model(double x) {
  double y = sin(x);
  return y * x;
}
END
cat model.c main.c > whole.c
for sources in whole.c 'model.c main.c'; do
    adcc -O0 -g $sources -o program
    # main never calls model itself, so only a derivative can stop there.
    gdb -nx -batch -ex "break ${sources%% *}:3" -ex run -ex backtrace ./program > session.txt 2>&1
    contains '^3.*double y = sin' session.txt
    contains ' model\.derivative ' session.txt
    contains ' main \(\) at ' session.txt
done

adcc -O2 model.c main.c -o program
readelf -S --wide program > sections.txt
lacks debug_ sections.txt
