// What a job defines. A Fortran job has the same names in its module `job`, and binds the procedures to C.
#pragma once
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

extern const int inputs, outputs;

// Moves x, which holds fixed noise between -1 and 1, to the point of the test. Inputs should be of a size near 1.
void start(double *x);

void evaluate(const double *x, double *y);

// Optional, for a job with one output: the gradient by the library's own formulas.
void library_gradient(const double *x, double *gradient) __attribute__((weak));

// Optional: defined if the library's reals are of type float.
extern const bool computes_in_float __attribute__((weak));

#ifdef __cplusplus
}
#endif
