/* The routines of BLAS whose models are plain loops, or calls of those with rules. A matrix by rows is its transpose. */
#pragma once
#include "matrices.h"

/* A matrix with `below` and `above` diagonals beside the main one. */
enum storage { FULL, BANDED, PACKED };
struct stored { enum storage storage; number *start; int leading, m, n, below, above; };

/* Element i of the result is the entry in row i. */
HELPER number *column_of(struct stored a, long j) {
  if (a.storage == PACKED) return a.start + (a.below ? j * (2L * a.n - j - 1) : j * (j + 1)) / 2;
  return a.start + j * a.leading + (a.storage == BANDED ? a.above - j : 0);
}

/* Visits the stored rows of column j, without the `inner` ones that are nearest to the diagonal of a triangle. */
#define EACH_STORED(a, j, inner) \
  EACH(i, (a).above ? most(0, j - (a).above) : j + inner, least((a).m, (a).below ? j + least((a).below, (a).m) + 1 : j + 1 - inner))

HELPER struct stored half(enum storage storage, bool upper, int n, int width, const number *a, int la) {
  return (struct stored){storage, (number *)a, la, n, n, upper ? 0 : width, upper ? width : 0};
}

HELPER number *new_vector(int n, const number *x, int ix) {
  number *dense = new_matrix(n, 1);
  EACH(i, 0, n) dense[i] = AT(vector(n, x, ix), i);
  return dense;
}

/* y = alpha product + beta y, where a factor of 0 leaves its vector unread. Frees the product. */
HELPER void update(int n, Number alpha, number *product, Number beta, number *y, int iy) {
  rescale(1, n, &(number){NUMBER_OF(beta)}, y, abs(iy));
  axpy(n, &(number){NUMBER_OF(alpha)}, product, 1, y, iy);
  free(product);
}

HELPER void multiply(struct stored a, bool turned, bool conjugated, Number alpha, const number *x, int ix, Number beta,
                     number *y, int iy) {
  if (a.m < 1 || a.n < 1) return;
  number *product = new_matrix(turned ? a.n : a.m, 1), *dense = new_vector(x ? turned ? a.m : a.n : 0, x, ix);
  EACH(j, 0, a.start && x ? a.n : 0) {
    const number *column = column_of(a, j);
    number sum = 0;
    if (turned) EACH_STORED(a, j, 0) sum += (conjugated ? CONJUGATE(column[i]) : column[i]) * dense[i];
    else EACH_STORED(a, j, 0) product[i] += (conjugated ? CONJUGATE(column[i]) : column[i]) * dense[j];
    if (turned) product[j] = sum;
  }
  update(turned ? a.n : a.m, alpha, product, beta, y, iy);
  free(dense);
}

#if COMPLEX
void ROUTINE(gemv)(LAYOUT Flag trans, Int height, Int width, Number alpha, const number *a, Int la, const number *x, Int ix,
                   Number beta, number *y, Int iy) {
  int m = VALUE(IS_BY_ROWS ? width : height), n = VALUE(IS_BY_ROWS ? height : width);
  multiply((struct stored){FULL, (number *)a, VALUE(la), m, n, m, n}, IS_TURNED(trans) != IS_BY_ROWS, IS_CONJUGATED(trans),
           alpha, x, VALUE(ix), beta, y, VALUE(iy));
}

HELPER number plain_dot(int n, const number *x, int ix, const number *y, int iy) {
  number sum = 0;
  EACH(i, 0, n) sum += AT(vector(n, x, ix), i) * AT(vector(n, y, iy), i);
  return sum;
}

#define DOT Int n, const number *x, Int ix, const number *y, Int iy
#if CBLAS
void ROUTINE(dotc_sub)(DOT, number *result) { *result = dot(length(n), x, VALUE(ix), y, VALUE(iy)); }
void ROUTINE(dotu_sub)(DOT, number *result) { *result = plain_dot(length(n), x, VALUE(ix), y, VALUE(iy)); }
#else
number ROUTINE(dotc)(DOT) { return dot(length(n), x, VALUE(ix), y, VALUE(iy)); }
number ROUTINE(dotu)(DOT) { return plain_dot(length(n), x, VALUE(ix), y, VALUE(iy)); }
#endif

#else

/* Level 1 */

void ROUTINE(swap)(Int count, real *x, Int ix, real *y, Int iy) {
  int n = length(count);
  EACH(i, 0, n) exchange(&AT(vector(n, x, VALUE(ix)), i), &AT(vector(n, y, VALUE(iy)), i));
}

real ROUTINE(asum)(Int count, const real *x, Int ix) {
  real sum = 0;
  for (long i = 0, n = VALUE(ix) > 0 ? length(count) : 0; i < n; i++) sum += MATH(fabs)(x[i * VALUE(ix)]);
  return sum;
}

HELPER double wide_dot(double sum, int n, const float *x, long ix, const float *y, long iy) {
  EACH(i, 0, n) sum += (double)x[(ix < 0 ? i + 1 - n : i) * ix] * y[(iy < 0 ? i + 1 - n : i) * iy];
  return sum;
}

#if SINGLE
float ROUTINE(dsdot)(Int n, Number start, const float *x, Int ix, const float *y, Int iy) {
  return wide_dot(NUMBER_OF(start), length(n), x, VALUE(ix), y, VALUE(iy));
}
#else
double ROUTINE(sdot)(Int n, const float *x, Int ix, const float *y, Int iy) {
  return wide_dot(0, length(n), x, VALUE(ix), y, VALUE(iy));
}
#endif

/* Level 2 */

void ROUTINE(gbmv)(LAYOUT Flag trans, Int height, Int width, Int below, Int above, Number alpha, const real *a, Int la,
                   const real *x, Int ix, Number beta, real *y, Int iy) {
  struct stored band = {BANDED, (real *)a, VALUE(la), VALUE(IS_BY_ROWS ? width : height), VALUE(IS_BY_ROWS ? height : width),
                        VALUE(IS_BY_ROWS ? above : below), VALUE(IS_BY_ROWS ? below : above)};
  multiply(band, IS_TURNED(trans) != IS_BY_ROWS, false, alpha, x, VALUE(ix), beta, y, VALUE(iy));
}

HELPER void multiply_symmetric(struct stored a, Number alpha, const real *x, int ix, Number beta, real *y, int iy) {
  real *product = new_matrix(a.n, 1), *dense = new_vector(x ? a.n : 0, x, ix);
  EACH(j, 0, a.start && x ? a.n : 0) {
    const real *column = column_of(a, j);
    real sum = column[j] * dense[j];
    EACH_STORED(a, j, 1) sum += column[i] * dense[i], product[i] += column[i] * dense[j];
    product[j] += sum;
  }
  update(a.n, alpha, product, beta, y, iy);
  free(dense);
}

#define FULL_HALF half(FULL, IS_UPPER(uplo), VALUE(n), VALUE(n), a, VALUE(la))
#define BANDED_HALF half(BANDED, IS_UPPER(uplo), VALUE(n), VALUE(k), a, VALUE(la))
#define PACKED_HALF half(PACKED, IS_UPPER(uplo), VALUE(n), VALUE(n), a, 0)

void ROUTINE(sbmv)(LAYOUT Flag uplo, Int n, Int k, Number alpha, const real *a, Int la, const real *x, Int ix, Number beta,
                   real *y, Int iy) {
  multiply_symmetric(BANDED_HALF, alpha, x, VALUE(ix), beta, y, VALUE(iy));
}

void ROUTINE(spmv)(LAYOUT Flag uplo, Int n, Number alpha, const real *a, const real *x, Int ix, Number beta, real *y, Int iy) {
  multiply_symmetric(PACKED_HALF, alpha, x, VALUE(ix), beta, y, VALUE(iy));
}

/* Multiplies by a triangular matrix in place, or solves with it. */
HELPER void substitute(bool solves, struct stored a, bool turned, bool is_unit, real *x, int ix) {
  real *dense = new_vector(a.n, x, ix), sign = solves ? -1 : 1;
  bool ascends = (!a.below != turned) != solves;
  EACH(step, 0, a.n) {
    long j = ascends ? step : a.n - 1 - step;
    const real *column = column_of(a, j);
    real diagonal = is_unit ? 1 : column[j], sum = 0, own = solves && !turned ? dense[j] / diagonal : dense[j];
    if (turned) EACH_STORED(a, j, 1) sum += column[i] * dense[i];
    else EACH_STORED(a, j, 1) dense[i] += column[i] * (sign * own);
    dense[j] = !solves ? own * diagonal + sum : turned ? (own - sum) / diagonal : own;
  }
  EACH(i, 0, a.n) AT(vector(a.n, x, ix), i) = dense[i];
  free(dense);
}

#define TRIANGULAR_PAIR(product, solution, matrix, ...)                                                      \
  void ROUTINE(product)(LAYOUT Flag uplo, Flag trans, Flag diag, Int n, __VA_ARGS__, real *x, Int ix) {      \
    substitute(false, matrix, IS_TURNED(trans) != IS_BY_ROWS, IS_UNIT(diag), x, VALUE(ix));                  \
  }                                                                                                          \
  void ROUTINE(solution)(LAYOUT Flag uplo, Flag trans, Flag diag, Int n, __VA_ARGS__, real *x, Int ix) {     \
    substitute(true, matrix, IS_TURNED(trans) != IS_BY_ROWS, IS_UNIT(diag), x, VALUE(ix));                   \
  }
TRIANGULAR_PAIR(trmv, trsv, FULL_HALF, const real *a, Int la)
TRIANGULAR_PAIR(tbmv, tbsv, BANDED_HALF, Int k, const real *a, Int la)
TRIANGULAR_PAIR(tpmv, tpsv, PACKED_HALF, const real *a)

/* Adds alpha x y', and with `is_twice` its transpose too. */
HELPER void add_symmetric(struct stored a, bool is_twice, Number alpha, const real *x, int ix, const real *y, int iy) {
  real *left = new_vector(a.n, x, ix), *right = new_matrix(a.n, 1);
  axpy(a.n, &(real){NUMBER_OF(alpha)}, y, iy, right, 1);
  EACH(j, 0, a.n) EACH_STORED(a, j, 0) column_of(a, j)[i] += left[i] * right[j] + (is_twice ? right[i] * left[j] : 0);
  free(left), free(right);
}

#define UPDATE_PAIR(once, twice, matrix, ...)                                                                          \
  void ROUTINE(once)(LAYOUT Flag uplo, Int n, Number alpha, const real *x, Int ix, __VA_ARGS__) {                      \
    add_symmetric(matrix, false, alpha, x, VALUE(ix), x, VALUE(ix));                                                   \
  }                                                                                                                    \
  void ROUTINE(twice)(LAYOUT Flag uplo, Int n, Number alpha, const real *x, Int ix, const real *y, Int iy, __VA_ARGS__) { \
    add_symmetric(matrix, true, alpha, x, VALUE(ix), y, VALUE(iy));                                                    \
  }
UPDATE_PAIR(syr, syr2, FULL_HALF, real *a, Int la)
UPDATE_PAIR(spr, spr2, PACKED_HALF, real *a)

/* Level 3 */

void ROUTINE(symm)(LAYOUT Flag side, Flag uplo, Int height, Int width, Number alpha, const real *a, Int la, const real *b,
                   Int lb, Number beta, real *c, Int lc) {
  int m = VALUE(IS_BY_ROWS ? width : height), n = VALUE(IS_BY_ROWS ? height : width);
  if (m < 1 || n < 1) return;
  real *whole = new_symmetric(IS_UPPER(uplo), !a ? 0 : IS_LEFT(side) ? m : n, a, VALUE(la));
  real factor = NUMBER_OF(alpha), kept = NUMBER_OF(beta);
  if (IS_LEFT(side)) gemm(false, false, m, n, a ? m : 0, &factor, whole, m, b, VALUE(lb), &kept, c, VALUE(lc));
  else gemm(false, false, m, n, a ? n : 0, &factor, b, VALUE(lb), whole, n, &kept, c, VALUE(lc));
  free(whole);
}

void ROUTINE(syr2k)(LAYOUT Flag uplo, Flag trans, Int order, Int k, Number alpha, const real *a, Int la, const real *b, Int lb,
                    Number beta, real *c, Int lc) {
  bool turned = IS_TURNED(trans) != IS_BY_ROWS, upper = IS_UPPER(uplo);
  int n = VALUE(order);
  if (n < 1) return;
  real *product = new_matrix(n, n);
  gemm(turned, !turned, n, n, VALUE(k), &(real){NUMBER_OF(alpha)}, a, VALUE(la), b, VALUE(lb), &one, product, n);
  syrk(upper, false, n, 0, &one, &zero, n, &(real){NUMBER_OF(beta)}, c, VALUE(lc));
  EACH_ENTRY(triangle(upper), n, n) ENTRY(c, VALUE(lc), i, j) += ENTRY(product, n, i, j) + ENTRY(product, n, j, i);
  free(product);
}
#endif
