// Each routine that has a model, with arguments that the bits of `variant` choose. `checker.h` runs them.
//
// X(name, arguments...) is a routine of BLAS, and VALUE one that returns a real. LAPACK(name, arguments, more) names the
// arguments that all spellings take, and the work space that only Fortran's does.
// a, b and c are 5 by 5 at most, with the leading dimension `ld`. The diagonal of a outweighs the rest of it.

#define BLAS_OF_ANY_TYPE(X)                                                                                   \
  X(axpy, I(n), ALPHA, a, I(ix0), b, I(iy))                                                                   \
  X(scal, I(n), ALPHA, a, I(up))                                                                              \
  X(copy, I(n), a, I(ix0), b, I(iy))                                                                          \
  X(gemv, LAYOUT TRANS, I(m), I(n), ALPHA, a, LD, b, I(ix), BETA, c, I(iy))                                   \
  X(gemm, LAYOUT TRANS, OTHER_TRANS, I(m), I(n), I(k), ALPHA, a, LD, BIT(2) ? a : b, LD, BETA, c, LD)         \
  X(trsm, LAYOUT SIDE, UPLO, TRANS, DIAG, I(m), I(n), ALPHA, a, LD, b, LD)                                    \
  X(trmm, LAYOUT SIDE, UPLO, TRANS, DIAG, I(m), I(n), ALPHA, a, LD, b, LD)

#define REAL_BLAS(X, VALUE)                                                                                   \
  VALUE(dot, I(n), a, I(ix0), BIT(0) ? a : b, I(iy))                                                          \
  VALUE(nrm2, I(n), a, I(up))                                                                                 \
  VALUE(asum, I(n), a, I(up))                                                                                 \
  X(swap, I(n), a, I(ix), b, I(iy))                                                                           \
  X(rot, I(n), a, I(ix), b, I(iy), ALPHA, BETA)                                                               \
  X(rotg, a + BIT(0), b + BIT(1), c, c + 1)                                                                   \
  X(rotm, I(n), a, I(ix), b, I(iy), (c[0] = (variant & 3) - 2, c))                                            \
  X(rotmg, a + 6 * BIT(0), (a[12] *= BIT(2) ? 1e-9 : 1, a + 12), b + 3 * BIT(1), ALPHA, c)                        \
  X(ger, LAYOUT I(m), I(n), ALPHA, a, I(ix), b, I(iy), c, LD)                                                 \
  X(gbmv, LAYOUT TRANS, I(m), I(n), I(BIT(2)), I(2), ALPHA, a, LD, b, I(ix), BETA, c, I(iy))                  \
  X(symv, LAYOUT UPLO, I(n), ALPHA, a, LD, b, I(ix), BETA, c, I(iy))                                          \
  X(sbmv, LAYOUT UPLO, I(m), I(BIT(1)), ALPHA, a, LD, b, I(ix), BETA, c, I(iy))                               \
  X(spmv, LAYOUT UPLO, I(m), ALPHA, a, b, I(ix), BETA, c, I(iy))                                              \
  X(trmv, LAYOUT UPLO, TRANS, DIAG, I(m), a, LD, b, I(ix))                                                    \
  X(trsv, LAYOUT UPLO, TRANS, DIAG, I(m), a, LD, b, I(ix))                                                    \
  X(tbmv, LAYOUT UPLO, TRANS, DIAG, I(m), I(k / 2), a, LD, b, I(ix))                                          \
  X(tbsv, LAYOUT UPLO, TRANS, DIAG, I(m), I(k / 2), raised(c), LD, b, I(ix))                                  \
  X(tpmv, LAYOUT UPLO, TRANS, DIAG, I(m), a, b, I(ix))                                                        \
  X(tpsv, LAYOUT UPLO, TRANS, DIAG, I(m), raised(c), b, I(ix))                                                \
  X(syr, LAYOUT UPLO, I(m), ALPHA, b, I(ix), a, LD)                                                           \
  X(spr, LAYOUT UPLO, I(m), ALPHA, b, I(ix), a)                                                               \
  X(syr2, LAYOUT UPLO, I(m), ALPHA, b, I(ix), c, I(iy), a, LD)                                                \
  X(spr2, LAYOUT UPLO, I(m), ALPHA, b, I(ix), c, I(iy), a)                                                    \
  X(symm, LAYOUT SIDE, UPLO, I(m), I(n), ALPHA, a, LD, b, LD, BETA, c, LD)                                    \
  X(syrk, LAYOUT UPLO, TRANS, I(n), I(k), ALPHA, a, LD, BETA, c, LD)                                          \
  X(syr2k, LAYOUT UPLO, TRANS, I(n), I(k), ALPHA, a, LD, b, LD, BETA, c, LD)

#define WORK , work, I(ROOM)
#define LAPACK_OF_ANY_TYPE(LAPACK)                                                                            \
  LAPACK(getrf, (I(m), I(n), a + 1, LD, pivots), ())                                                          \
  LAPACK(getrs, (TRANS, I(n), I(k), a, LD, pivots, b, LD), ())                                                \
  LAPACK(gesv, (I(m), I(k), a + LEADING - 1, LD, pivots, b, LD), ())

#define COMPLEX_LAPACK(LAPACK) LAPACK(heev, (JOB, UPLO, I(m), b, LD, (real *)c), (WORK, (real *)(work + ROOM)))

#define REAL_LAPACK(LAPACK)                                                                                   \
  LAPACK(getri, (I(n), a, LD, pivots), (WORK))                                                                \
  LAPACK(potrf, (UPLO, I(m), a, LD), ())                                                                      \
  LAPACK(potrs, (UPLO, I(m), I(k), a, LD, b, LD), ())                                                         \
  LAPACK(potri, (UPLO, I(m), a, LD), ())                                                                      \
  LAPACK(posv, (UPLO, I(m), I(k), a, LD, b, LD), ())                                                          \
  LAPACK(sysv, (UPLO, I(m + BIT(1)), I(k), indefinite(a, BIT(3)), LD, pivots, b, LD), (WORK))                 \
  LAPACK(sytrf, (UPLO, I(m + BIT(1)), indefinite(a, BIT(3)), LD, pivots), (WORK))                             \
  LAPACK(sytrs, (UPLO, I(n), I(k), a, LD, ((integer[]){-2, -2, 3}), b, LD), ())                             \
  LAPACK(trtri, (UPLO, DIAG, I(m), a, LD), ())                                                                \
  LAPACK(trtrs, (LETTER("UL"[BIT(2)]), LETTER("NT"[BIT(1)]), DIAG, I(m), I(k), a, LD, b, LD), ())             \
  LAPACK(gtsv, (I(m + BIT(1)), I(k), a + 5 * BIT(2), raised(c), a + 12, b, LD), ())                           \
  LAPACK(ptsv, (I(m), I(k), raised(c), a + 1, b, LD), ())                                                     \
  LAPACK(gbsv, (I(m), I(1), I(BIT(1) + BIT(2)), I(k), wavy(c), LD, pivots, b, LD), ())                        \
  LAPACK(gbtrf, (I(m), I(n), I(1), I(BIT(1) + BIT(2)), wavy(c), LD, pivots), ())                              \
  LAPACK(gbtrs, (TRANS, I(n), I(1), I(BIT(2)), I(k), raised(c), LD, ((integer[]){2, 2, 3}), b, LD), ())     \
  LAPACK(syev, (JOB, UPLO, I(m), b, LD, c), (WORK))                                                           \
  LAPACK(syevd, (JOB, UPLO, I(m), b, LD, c), (WORK, integers, I(ROOM)))                                       \
  LAPACK(syevr, (JOB, LETTER("AIVA"[variant >> 3 & 3]), UPLO, I(m), b, LD, R(-0.01), R(9), I(2), I(m), R(0), pivots, a, c, LD, integers), \
         (WORK, integers + 10, I(ROOM - 10)))                                                                 \
  LAPACK(sygv, (I(1 + (variant >> 3) % 3), JOB, UPLO, I(m), b, LD, a, LD, c), (WORK))                         \
  LAPACK(gesvd, (LETTER("NASO"[variant >> 1 & 3]), LETTER("NASA"[variant >> 3 & 3]), I(m), I(n), b, LD, p + SPARE, a, LD, c, LD \
                 UNCONVERGED), (WORK))                                                                        \
  LAPACK(gesdd, (LETTER("NASO"[variant >> 1 & 3]), I(m + BIT(3)), I(n), b, LD, p + SPARE, a, LD, c, LD), (WORK, integers)) \
  LAPACK(geqrf, (I(m + BIT(1)), I(n), b, LD, c), (WORK))                                                      \
  LAPACK(orgqr, (I(4), I(n), I(n - BIT(1)), b, LD, c), (WORK))                                                \
  LAPACK(ormqr, (SIDE, LETTER(BIT(1) ? 'T' : 'N'), I(m), I(n), I(2), b, LD, c, a, LD), (WORK))                \
  LAPACK(gels, (LETTER(BIT(1) ? 'T' : 'N'), I(m + BIT(2)), I(n), I(k), a, LD, b, LD), (WORK))

// These have no status.
#define AUXILIARY_LAPACK(X, VALUE)                                                                            \
  X(lacpy, LAYOUT LETTER("ULAA"[variant >> 1 & 3]), I(m), I(n), a, LD, b, LD)                                 \
  X(laset, LAYOUT LETTER("ULAA"[variant >> 1 & 3]), I(m), I(n), ALPHA, BETA, a, LD)                           \
  VALUE(lange, LAYOUT LETTER("M1IF"[variant >> 1 & 3]), I(m), I(n), b, LD NORM_WORK)
