#!/bin/bash
# A program's own `ddot` is differentiated as it is written, and needs no library for a rule to call.
source "$(dirname "$0")/../script.bash"

write_main
cat > model.c <<'END'
double ddot_(int *, double *, int *, double *, int *);
double model(double x) { int one = 1; return x * ddot_(&one, &x, &one, &x, &one); }
END
echo 'double ddot_(int *n, double *x, int *ix, double *y, int *iy) { return *x * *y; }' > ddot.c
cat model.c >> main.c
gives "$cube" adcc -O2 main.c ddot.c
gives "$cube" adcc -O2 main.c -Wl,--as-needed -lopenblas
