/* The models of BLAS and LAPACK for one LETTER of s, d, c and z, in Fortran's spelling or in CBLAS's.
 *
 * A model is plain C, which the engine differentiates, or applies an array rule that calls the library. A rule is made of
 * calls of the library too, which an outer request meets like any others. So it may test the value of a real only in a
 * function whose name starts with `shortcut_`. */
#include "blas.h"
#include "blas_loops.h"
#if !COMPLEX
#include "blas_real.h"
#include "rotations.h"
#endif

#if !CBLAS
#include "lapack.h"

#include "dense_solvers.h"
#include "eigenvalues.h"
#if !COMPLEX
#include "auxiliary.h"
#include "band_solvers.h"
#include "inverses.h"
#include "orthogonal.h"
#include "singular_values.h"
#include "symmetric_solvers.h"
#endif

#include "lapacke.h"
#endif
