/* Times value and gradient through each driver of LAPACK, over the same function alone, with one right-hand side.
 * Fails if a gradient differs from the forward derivative, or that from differences. An argument gives the order. */
#include "timing.h"

#include <cblas.h>
#include <lapacke.h>

#define C LAPACK_COL_MAJOR
enum { MOST = 1000, BAND = 10, ROOM = 4 * MOST * MOST + 100 * MOST };
static int n = 500, pivots[MOST], support[2 * MOST], integers[10 * MOST], found;

/* `a` is symmetric and definite, and `b` follows it. The results go to y. */
#define DRIVERS(X)                                                                                                 \
  X(gemm, n * n, cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, y, n))          \
  X(gesv, n, LAPACKE_dgesv_work(C, n, 1, a, n, pivots, y, n))                                                      \
  X(posv, n, LAPACKE_dposv_work(C, 'L', n, 1, a, n, y, n))                                                         \
  X(sysv, n, LAPACKE_dsysv_work(C, 'L', n, 1, a, n, pivots, y, n, WORK))                                           \
  X(gbsv, n, LAPACKE_dgbsv_work(C, n, BAND, BAND, 1, a - 2 * BAND + n + 1, n + 1, pivots, y, n))                   \
  X(gtsv, n, LAPACKE_dgtsv_work(C, n, 1, a + 1, b, a + n + 2, y, n))                                               \
  X(ptsv, n, LAPACKE_dptsv_work(C, n, 1, b, a + 1, y, n))                                                          \
  X(trtrs, n, LAPACKE_dtrtrs_work(C, 'L', 'N', 'N', n, 1, a, n, y, n))                                             \
  X(gels, n, LAPACKE_dgels_work(C, 'N', n, n, 1, a, n, y, n, WORK))                                                \
  X(syev_values, n, LAPACKE_dsyev_work(C, 'N', 'L', n, a, n, y, WORK))                                             \
  X(syev, n * n, COPY; LAPACKE_dsyev_work(C, 'V', 'L', n, y, n, b, WORK))                                          \
  X(syevd, n * n, COPY; LAPACKE_dsyevd_work(C, 'V', 'L', n, y, n, b, WORK, integers, 10 * MOST))                   \
  X(syevr, n * n, LAPACKE_dsyevr_work(C, 'V', 'A', 'L', n, a, n, 0, 0, 0, 0, 0, &found, b, y, n, support, WORK, integers, 10 * MOST)) \
  X(sygv, n * n, COPY; LAPACKE_dsygv_work(C, 2, 'V', 'L', n, y, n, a, n, b, WORK))                                 \
  X(gesvd_values, n, LAPACKE_dgesvd_work(C, 'N', 'N', n, n, a, n, y, NULL, 1, NULL, 1, WORK))                      \
  X(gesvd, 2 * n * n, LAPACKE_dgesvd_work(C, 'S', 'S', n, n, a, n, b, y, n, y + n * n, n, WORK))                   \
  X(gesdd, 2 * n * n, LAPACKE_dgesdd_work(C, 'S', n, n, a, n, b, y, n, y + n * n, n, WORK, integers))              \
  X(getrf_getri, n * n, COPY; LAPACKE_dgetrf_work(C, n, n, y, n, pivots); LAPACKE_dgetri_work(C, n, y, n, pivots, WORK)) \
  X(potrf_potri, n * n, COPY; LAPACKE_dpotrf_work(C, 'U', n, y, n); LAPACKE_dpotri_work(C, 'U', n, y, n))          \
  X(trtri, n * n, COPY; LAPACKE_dtrtri_work(C, 'L', 'N', n, y, n))                                                 \
  X(geqrf_orgqr, n * n, COPY; LAPACKE_dgeqrf_work(C, n, n, y, n, b, WORK); LAPACKE_dorgqr_work(C, n, n, n, y, n, b, WORK))
#define COPY memcpy(y, a, n * n * sizeof *a)
#define WORK work, ROOM

#define DEFINE(name, outputs, ...)                                     \
  static void name(double *restrict a, double *restrict y, double *restrict work) { \
    __attribute__((unused)) double *b = a + n * n;                     \
    __VA_ARGS__;                                                       \
  }                                                                    \
  REQUESTS(name)
DRIVERS(DEFINE)

int main(int count, char **words) {
  if (count > 1) n = atoi(words[1]);
  if (n < 3 * BAND || n > MOST) return fprintf(stderr, "the order must be from %d to %d\n", 3 * BAND, MOST), 2;
  double *point = malloc(2 * n * n * sizeof *point), *work = calloc(ROOM, sizeof *work);
  for (int j = 0; j < n; j++)
    for (int i = 0; i <= j; i++) point[i + j * n] = point[j + i * n] = drand48() - 0.5 + (i == j) * (2 * sqrt(n) + i);
  for (int i = 0; i < n * n; i++) point[n * n + i] = 2 + drand48();
  int failures = 0;
#define RUN(name, outputs, ...) failures += measure(#name, FUNCTIONS(name), point, 2 * n * n, outputs, work);
  DRIVERS(RUN)
  return failures != 0;
}
