// All transforms of FFTW, and second derivatives through them.
// flags: -lfftw3
// opt: -O2
typedef double real;
#define X(name) fftw_##name
#define NESTED
#include "transforms.h"
