// BLAS and LAPACK by their Fortran symbols, and second derivatives of each.
// flags: -lopenblas
// opt: -O2
typedef double real;
#define NAME(routine) d##routine##_
#define TOLERANCE_OF_DIFFERENCES 1e-8
#define NESTED
#include "routines.h"
