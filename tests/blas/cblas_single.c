// CBLAS in single precision.
// flags: -lopenblas
// opt: -O2
typedef float real;
#define NAME(routine) cblas_s##routine
#define TOLERANCE_OF_DIFFERENCES 2e-3
#define CBLAS
#include "routines.h"
