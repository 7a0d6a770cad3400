#!/bin/bash
# A request may reach requests in other files, whether or not those were met when compiled.
. "$(dirname "$0")/../script.bash"

write_main
echo 'double quartic(double x) { return x * x * x * x; }' > quartic.c
cat > model.c <<'END'
#include <ad.h>
double quartic(double);
double model(double x) { return __ad_forward(quartic, AD_WRT(x, 1.0)); }
END
cat model.c quartic.c > whole.c
for level in -O0 -O2; do
    gives '32 48 48' adcc $level main.c model.c quartic.c
    gives '32 48 48' adcc $level main.c whole.c
done

# Each file keeps its own settings.
adcc -O0 --ad-plan=store-all -c main.c
adcc -O3 -c model.c quartic.c
gives '32 48 48' adcc main.o model.o quartic.o
