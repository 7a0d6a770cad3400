#!/bin/bash
# Registrations hold at link time, two files may share their names, and no attribute is dropped in any syntax.
. "$(dirname "$0")/../script.bash"

cat > main.c <<'END'
#include <stdio.h>
extern int enzyme_out;
double __enzyme_autodiff(void *, ...), model(double), frozen(double);
void *__enzyme_inactivefn = frozen;
int main(void) { printf("%g\n", __enzyme_autodiff(model, enzyme_out, 2.0)); }
END
cat > model.c <<'END'
double frozen(double x) { return 10 * x; }
static double also_frozen(double x) { return 100 * x; }
void *__enzyme_inactivefn = also_frozen;
__attribute__((enzyme_function_like("log"))) static double like_log(double x) { return x; }
double model(double x) { return x * x + frozen(x) + also_frozen(x) + like_log(x); }
#if !defined ENZYME_VERSION_MAJOR || !defined ENZYME_VERSION_MINOR || !defined ENZYME_VERSION_PATCH
#error
#endif
END
gives 4.5 adcc main.c model.c
gives 4.5 adcc -O2 -g main.c model.c

echo '[[enzyme_inactive]] double f(double x) { return x; }' > plain.cpp
refuses 'plain.cpp:1:[0-9]+: error' adcxx -w -c plain.cpp
contains enzyme_inactive errors.txt
mkdir include
echo '[[enzyme::inactive]] double f(double);' > include/scoped.h
echo '#include <scoped.h>' > scoped.cpp
refuses "scoped.h:1:[0-9]+: error: .*enzyme::inactive" adcxx -I include -c scoped.cpp

# A program that has nothing to do with Enzyme keeps its names, and its attributes for other compilers.
echo 'int enzyme_out, enzyme; [[other::hint]] int *flux() { return &enzyme_out; }' > biology.cpp
adcxx -c biology.cpp 2> /dev/null
