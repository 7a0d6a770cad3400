/* Inverses from triangular factors. The library overwrites those, so each rule gets a copy. A zero pivot changes nothing. */
#pragma once
#include "dense_solvers.h"
#include "symmetric_solvers.h"

/* With X the inverse of A, dX = -X dA X. */

static void trtri(int how, int n, real *a, int la, int *info) {
  *info = STATUS(NAME(trtri)(UPPER(how & IS_ABOVE), FLAG(how & UNIT_DIAGONAL, "UN", , ), INT(n), a, INT(la), INFO, L2));
}

HELPER void between_inverses(int how, int n, INOUT(x), int lx) {
  real *w = new_part(part_of(how), n, n, columns(dx, lx));
  trmm_in_triangle(how & IS_ABOVE, how | ON_LEFT, n, x, lx, w);
  fill(WHOLE ^ part_of(how), n, n, 0, w, n);
  trmm_in_triangle(how & IS_ABOVE, how, n, x, lx, w);
  EACH_ENTRY(part_of(how), n, n) ENTRY(dx, lx, i, j) = -ENTRY(w, n, i, j);
  free(w);
}

static void trtri_forward(int how, int n, INOUT(x), int lx, int *info) {
  trtri(how, n, x, lx, info);
  if (!*info) between_inverses(how, n, x, dx, lx);
}

static void trtri_reverse(int how, int n, INOUT(x), int lx, int *info) {
  if (!*info) between_inverses(how | TRANSPOSED, n, x, dx, lx);
}

void ROUTINE(trtri)(Flag uplo, Flag diag, Int n, real *a, Int la, int *info) {
  APPLY(trtri, IS_UPPER(uplo) * IS_ABOVE | IS_UNIT(diag) * UNIT_DIAGONAL, *n, RESULT(a, span(*n, *n, *la)), *la);
}

void ROUTINE(trtrs)(Flag uplo, Flag trans, Flag diag, Int n, Int k, const real *a, Int la, real *b, Int lb, int *info) {
  if (*n < 0 || *k < 0 || least(*la, *lb) < at_least_1(*n)) return NAME(trtrs)(uplo, trans, diag, n, k, NULL, la, NULL, lb, info, L3);
  EACH(i, 0, IS_UNIT(diag) ? 0 : *n) if (ENTRY(a, *la, i, i) == 0) return put(info, 0, i + 1);
  int how = ON_LEFT | IS_UPPER(uplo) * IS_ABOVE | IS_TURNED(trans) * TRANSPOSED | IS_UNIT(diag) * UNIT_DIAGONAL;
  ad_apply(trsm, trsm_forward, trsm_reverse, how, *n, *k, INPUT(a, span(*n, *n, *la)), *la, RESULT(b, span(*n, *k, *lb)), *lb);
  put(info, 0, 0);
}

/* Adds to the adjoint of a dense triangular factor, where x is the solution and y its seeds. Unlike trsm's rule, this needs
 * no adjoint of the right-hand sides. */
HELPER void pull_factor(int how, int n, IN(factor), const real *x, const real *y) {
  real *w = new_matrix(n, n);
  pull_triangle(how, n, n, &minus_one, x, y, n, w, n);
  trsm_in_triangle(how & IS_ABOVE, how | TRANSPOSED, n, factor, n, w);
  EACH_ENTRY(part_of(how), n, n) ENTRY(dfactor, n, i, j) += ENTRY(w, n, i, j);
  free(w);
}

/* With Y = U^-1 L^-1 and X = Y P, dY = -U^-1 dU Y - Y dL L^-1. */

static void getri(int n, const real *factors, const int *pivots, real *x, int lx, int room, int *info) {
  *info = WITH_WORK(room, NAME(getri)(INT(n), x, INT(lx), pivots, WORK, INFO));
}

HELPER real *new_unpermuted(int n, const int *pivots, const real *x, int lx) {
  real *y = new_part(WHOLE, n, n, columns(x, lx));
  EACH(j, 0, n) for (long i = 0, other = get(pivots, j) - 1; i < n && other != j; i++) exchange(&ENTRY(y, n, i, j), &ENTRY(y, n, i, other));
  return y;
}

#define GETRI int n, IN(factors), const int *pivots, INOUT(x), int lx, int room, int *info

static void getri_forward(GETRI) {
  getri(n, factors, pivots, x, lx, room, info);
  if (*info || n < 1) return;
  real *y = new_unpermuted(n, pivots, x, lx), *by_u = new_matrix(n, n), *by_l = new_matrix(n, n);
  push_solve(ON_LEFT | BY_U, n, n, factors, dfactors, n, y, by_u, n);
  push_solve(BY_L, n, n, factors, dfactors, n, y, by_l, n);
  EACH_ENTRY(WHOLE, n, n) ENTRY(dx, lx, i, j) = ENTRY(by_u, n, i, j) + ENTRY(by_l, n, i, j);
  permute(true, n, pivots, n, rows(dx, lx));
  free(y), free(by_u), free(by_l);
}

static void getri_reverse(GETRI) {
  if (*info || n < 1) return;
  real *y = new_unpermuted(n, pivots, x, lx), *seeds = new_unpermuted(n, pivots, dx, lx);
  pull_factor(ON_LEFT | BY_U, n, factors, dfactors, y, seeds), pull_factor(BY_L, n, factors, dfactors, y, seeds);
  fill(WHOLE, n, n, 0, dx, lx);
  free(y), free(seeds);
}

void ROUTINE(getri)(Int n, real *a, Int la, const int *pivots, real *work, Int room, int *info) {
  QUERY(NAME(getri)(n, NULL, la, NULL, ASKED, info));
  real *factors = new_part(WHOLE, *n, *n, columns(a, *la));
  APPLY(getri, *n, AD_IN(factors, span(*n, *n, *n)), AD_CONST(pivots, *n * WORDS), RESULT(a, span(*n, *n, *la)), *la, *room);
  free(factors);
}

/* With X the inverse of L L', dX is -X dL L^-1 plus its transpose. */

static void potri(bool upper, int n, const real *l, real *x, int lx, int *info) {
  *info = STATUS(NAME(potri)(UPPER(upper), INT(n), x, INT(lx), INFO, L1));
}

static void potri_forward(bool upper, int n, IN(l), INOUT(x), int lx, int *info) {
  potri(upper, n, l, x, lx, info);
  if (*info || n < 1) return;
  real *whole = new_symmetric(upper, n, x, lx), *w = new_matrix(n, n);
  push_solve(0, n, n, l, dl, n, whole, w, n);
  EACH_ENTRY(triangle(upper), n, n) ENTRY(dx, lx, i, j) = ENTRY(w, n, i, j) + ENTRY(w, n, j, i);
  free(whole), free(w);
}

static void potri_reverse(bool upper, int n, IN(l), INOUT(x), int lx, int *info) {
  if (*info || n < 1) return;
  real *whole = new_symmetric(upper, n, x, lx), *seeds = new_symmetric(upper, n, dx, lx);
  EACH(i, 0, n) ENTRY(seeds, n, i, i) *= 2;
  pull_factor(0, n, l, dl, whole, seeds);
  fill(triangle(upper), n, n, 0, dx, lx);
  free(whole), free(seeds);
}

void ROUTINE(potri)(Flag uplo, Int n, real *a, Int la, int *info) {
  real *l = new_part(DIAGONAL | BELOW, *n, *n, turned_if(IS_UPPER(uplo), a, *la));
  APPLY(potri, IS_UPPER(uplo), *n, AD_IN(l, span(*n, *n, *n)), RESULT(a, span(*n, *n, *la)), *la);
  free(l);
}
