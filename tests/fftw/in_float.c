// All transforms of FFTW, in single precision.
// flags: -lfftw3f
// opt: "-O0 --ad-no-inlining"
typedef float real;
#define X(name) fftwf_##name
#include "transforms.h"
