#!/bin/bash
# An error within an inner request names the user's functions, however that request is reached.
source "$(dirname "$0")/../script.bash"

cat > inner.c <<'END'
#include <ad.h>
double other(double);
double product(double x, double y) { return other(y) * x; }
double slope(double y) { return __ad_forward(product, AD_WRT(2.0, 1.0), y); }
END
cat > outer.c <<'END'
#include <ad.h>
double slope(double), mystery(double);
double other(double y) { return mystery(y); }
int main(void) { return __ad_forward(slope, AD_WRT(1.0, 1.0)); }
END
for flags in -O0 '-O2 -g' '-O1 --ad-no-inlining'; do
    refuses '`product` is called here, in `slope`' adcc $flags inner.c outer.c
    lacks '__adcc' errors.txt
done
