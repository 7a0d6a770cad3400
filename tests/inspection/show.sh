#!/bin/bash
# --ad-show adds up runs, follows derivatives made at link time and in libraries, and refuses what it cannot trust.
. "$(dirname "$0")/../script.bash"

mkdir 'a folder' && cd 'a folder'
write_main
cat > model.c <<'END'
#include <math.h>
double model(double x) {
  for (int i = 0; i < 3000000; i++)
    x = 1 + sin(x) / 2;
  return x;
}
END
sed -i 's/int main(void)/int run(void)/' main.c
adcc -O2 -fPIC -c model.c
adcc -O2 --ad-inspect=profile -shared -fPIC main.c model.o -o libmodel.so
echo 'int run(void); int main(void) { return run(); }' | gcc -x c - -L. -lmodel -Wl,-rpath,"$PWD" -o program
./program > /dev/null 2> said.txt && ./program > /dev/null 2>&1
contains '^adcc: to see what this run measured: adcc --ad-show adcc.out.[0-9]+$' said.txt
runs=(adcc.out.*)
adcc --ad-show "${runs[@]}" > tables.txt
contains '^Requests: 4. .* Tape: 48.000 MB' tables.txt
contains '% +[0-9.]+ s  model.c:4, in model' tables.txt
contains '^100.0% +48.000 MB  model.c:4, in model' tables.txt
# The pattern now finds the files for flame graphs too.
adcc --ad-show adcc.out.* | cmp - tables.txt

touch -d tomorrow libmodel.so
refuses 'libmodel.so has been built again since this run' adcc --ad-show "${runs[0]}"
refuses 'cannot show model.c: it is not what a build with --ad-inspect writes' adcc --ad-show model.c
refuses 'cannot show missing: No such file' adcc --ad-show missing
refuses 'needs the files' adcc --ad-show
refuses 'cannot be used with' adcc --ad-inspect=nan --ad-emit=c main.c model.c -o derivatives.c

adcc -O2 -shared -fPIC main.c model.c -o libmodel.so
nm libmodel.so > symbols.txt
lacks 'blame_|tally|samples' symbols.txt
contains ' model\.reverse$' symbols.txt
contains ' model\.forward$' symbols.txt
