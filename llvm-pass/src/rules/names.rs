//! Which names of the tables a program may use for functions of its own.

use super::effects::is_listed;

/// Compilers take these for the C library's, whatever the program defines. Those of C89 come in three precisions.
const MATHEMATICS: &str = "acos asin atan atan2 cos sin tan cosh sinh tanh exp frexp ldexp log log10 modf pow sqrt \
    ceil fabs floor fmod";
/// An allocator or a copy of the program's own must do what the library's does.
const MEMORY: &str = "malloc calloc realloc reallocarray free aligned_alloc posix_memalign memalign valloc mem*";
/// Like all that start with an underscore, these belong to the compiler, or to other libraries than C's.
const RESERVED: &str = "llvm.* omp_* MPI_* mpi_* cblas_* LAPACKE_* scipy_cblas_* scipy_LAPACKE_* fftw_* fftwf_*";

/// `is_builtin` says whether the compiler was left to treat the name as the library's.
pub fn may_be_programs_own(symbol: &str, is_builtin: impl FnOnce() -> bool) -> bool {
    let is_mathematics =
        || ["", "f", "l"].iter().filter_map(|it| symbol.strip_suffix(it)).any(|it| is_listed(it, MATHEMATICS));
    let is_fortran = symbol.ends_with('_');
    !(symbol.starts_with('_')
        || is_listed(symbol, RESERVED)
        || is_listed(symbol, MEMORY)
        || is_fortran
        || (is_mathematics() && is_builtin()))
}
