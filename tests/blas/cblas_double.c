// CBLAS, by rows and by columns.
// flags: -lopenblas
// opt: "-O0 --ad-plan=store-all"
typedef double real;
#define NAME(routine) cblas_d##routine
#define TOLERANCE_OF_DIFFERENCES 1e-8
#define CBLAS
#include "routines.h"
