// BLAS and LAPACK by their Fortran symbols, in single precision.
// flags: -lopenblas
// opt: -O0
typedef float real;
#define NAME(routine) s##routine##_
#define TOLERANCE_OF_DIFFERENCES 2e-3
#include "routines.h"
