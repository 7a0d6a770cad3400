#include "case.h"

// A rule's slope is computed once in each sweep with derivatives.
static int sweeps;
static double counted(double x) { return x; }
static double count_sweep(double x) { return sweeps++, 1; }
AD_PARTIAL(counted, 0, count_sweep);
