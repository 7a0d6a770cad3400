#!/bin/bash
# Several files may request the same named derivative, and an archive may offer it.
. "$(dirname "$0")/../script.bash"

echo 'double area(double r, double h) { return r * r * h; }' > area.c
cat > request.c <<'END'
#include <ad.h>
double area(double, double), area_darg0(double, double);
void NAME(void) { (void)__ad_differentiate(area, 0); }
END
cat > main.c <<'END'
#include <stdio.h>
double area_darg0(double, double);
int main(void) { printf("%g\n", area_darg0(3, 5)); }
END
cat area.c request.c > together.c
adcc -O2 -c main.c area.c
adcc -O2 -c -DNAME=first request.c -o first.o
adcc -O2 -c -DNAME=second request.c -o second.o
adcc -O2 -c -DNAME=third together.c
ar rcs libarea.a first.o second.o area.o

gives 30 adcc main.o first.o second.o area.o
gives 30 adcc main.o first.o together.o
gives 30 adcc main.o libarea.a
gives 30 gcc main.o together.o -lm
