/* Symmetric matrices: the factors of Cholesky and of Bunch and Kaufman, and solutions from them. */
#pragma once
#include "lapack.h"

/* The derivatives of a solution x go straight to A, not through its factors, so they take one more solve. */

HELPER void push_symmetric(bool upper, int n, int k, const real *da, int la, IN(x), int lx) {
  if (n < 1 || k < 1) return;
  real *change = new_symmetric(upper, n, da, la);
  gemm(false, false, n, k, n, &minus_one, change, n, x, lx, &one, dx, lx);
  free(change);
}

HELPER void pull_symmetric(bool upper, int n, int k, real *da, int la, IN(x), int lx) {
  add_product(triangle(upper), false, true, n, k, &minus_one, dx, lx, x, lx, da, la);
  add_product(upper ? ABOVE : BELOW, false, true, n, k, &minus_one, x, lx, dx, lx, da, la);
}

/* Sets a lower triangle to the adjoints of its entries, each of which stands for two places in `whole`. */
HELPER void fold(int n, const real *whole, struct view lower) {
  EACH_ENTRY(DIAGONAL | BELOW, n, n) *at(lower, i, j) = ENTRY(whole, n, i, j) + (i == j ? 0 : ENTRY(whole, n, j, i));
}

/* Cholesky. With A = L L', dL = L half(L^-1 dA L^-T), where half() is the lower triangle with its diagonal halved. */

static void potrf(bool upper, int n, real *a, int la, int *info) {
  *info = STATUS(NAME(potrf)(UPPER(upper), INT(n), a, INT(la), INFO, L1));
}

static void potrs(bool upper, int n, int k, const real *a, int la, real *b, int lb) {
  STATUS(NAME(potrs)(UPPER(upper), INT(n), INT(k), a, INT(la), b, INT(lb), INFO, L1));
}

static void posv(bool upper, int n, int k, real *a, int la, real *b, int lb, int *info) {
  *info = STATUS(NAME(posv)(UPPER(upper), INT(n), INT(k), a, INT(la), b, INT(lb), INFO, L1));
}

/* How the stored factor is applied as L. */
HELPER int as_lower(bool upper) { return upper ? IS_ABOVE | TRANSPOSED : 0; }

HELPER void halve(int n, real *w) {
  fill(ABOVE, n, n, 0, w, n);
  EACH(i, 0, n) ENTRY(w, n, i, i) /= 2;
}

static void push_cholesky(bool upper, int n, INOUT(a), int la, int info) {
  if (info || n < 1) return spoil(false, triangle(upper), n, info > 0 ? n : 0, da, la);
  real *w = new_symmetric(upper, n, da, la);
  trsm(as_lower(upper) | ON_LEFT, n, n, a, la, w, n);
  trsm(as_lower(upper) ^ TRANSPOSED, n, n, a, la, w, n);
  halve(n, w);
  trmm_in_triangle(false, as_lower(upper) | ON_LEFT, n, a, la, w);
  assign(DIAGONAL | BELOW, n, n, columns(w, n), turned_if(upper, da, la));
  free(w);
}

static void potrf_forward(bool upper, int n, INOUT(a), int la, int *info) {
  potrf(upper, n, a, la, info);
  push_cholesky(upper, n, a, da, la, *info);
}

static void potrf_reverse(bool upper, int n, INOUT(a), int la, int *info) {
  if (*info || n < 1) return spoil(true, triangle(upper), n, *info > 0 ? n : 0, da, la);
  if (shortcut_for_zeros(triangle(upper), n, n, da, la)) return;
  real *w = new_part(DIAGONAL | BELOW, n, n, turned_if(upper, da, la));
  trmm_in_triangle(false, (as_lower(upper) ^ TRANSPOSED) | ON_LEFT, n, a, la, w);
  halve(n, w);
  trsm_in_triangle(false, as_lower(upper), n, a, la, w);
  trsm((as_lower(upper) ^ TRANSPOSED) | ON_LEFT, n, n, a, la, w, n);
  fold(n, w, turned_if(upper, da, la));
  free(w);
}

void ROUTINE(potrf)(Flag uplo, Int n, real *a, Int la, int *info) {
  APPLY(potrf, IS_UPPER(uplo), *n, RESULT(a, span(*n, *n, *la)), *la);
}

void ROUTINE(potrs)(Flag uplo, Int n, Int k, const real *a, Int la, real *b, Int lb, int *info) {
  trsm(as_lower(IS_UPPER(uplo)) | ON_LEFT, *n, *k, a, *la, b, *lb);
  trsm((as_lower(IS_UPPER(uplo)) ^ TRANSPOSED) | ON_LEFT, *n, *k, a, *la, b, *lb);
  put(info, 0, 0);
}

static void posv_forward(bool upper, int n, int k, INOUT(a), int la, INOUT(x), int lx, int *info) {
  posv(upper, n, k, a, la, x, lx, info);
  if (!*info) push_symmetric(upper, n, k, da, la, x, dx, lx), potrs(upper, n, k, a, la, dx, lx);
  push_cholesky(upper, n, a, da, la, *info);
}

static void posv_reverse(bool upper, int n, int k, INOUT(a), int la, INOUT(x), int lx, int *info) {
  potrf_reverse(upper, n, a, da, la, info);
  if (!*info) potrs(upper, n, k, a, la, dx, lx), pull_symmetric(upper, n, k, da, la, x, dx, lx);
}

void ROUTINE(posv)(Flag uplo, Int n, Int k, real *a, Int la, real *b, Int lb, int *info) {
  APPLY(posv, IS_UPPER(uplo), *n, *k, RESULT(a, span(*n, *n, *la)), *la, RESULT(b, span(*n, *k, *lb)), *lb);
}

/* Bunch and Kaufman. With P A P' = L D L' and F = L^-1 P dA P' L^-T, dD is the blocks of F on the diagonal, and dL is L
 * times those below them times the inverse of D. An upper triangle is a lower one, read from its end. */

static void sytrf(bool upper, int n, real *a, int la, int *pivots, int room, int *info) {
  *info = WITH_WORK(room, NAME(sytrf)(UPPER(upper), INT(n), a, INT(la), pivots, WORK, INFO, L1));
}

static void sytrs(bool upper, int n, int k, const real *a, int la, const int *pivots, real *b, int lb) {
  STATUS(NAME(sytrs)(UPPER(upper), INT(n), INT(k), a, INT(la), pivots, b, INT(lb), INFO, L1));
}

static void sysv(bool upper, int n, int k, real *a, int la, int *pivots, real *b, int lb, int room, int *info) {
  *info = WITH_WORK(room, NAME(sysv)(UPPER(upper), INT(n), INT(k), a, INT(la), pivots, b, INT(lb), WORK, INFO, L1));
}

HELPER struct view from_end_if(bool upper, int m, int n, const real *a, int la) {
  return upper ? (struct view){(real *)&ENTRY(a, la, m - 1, n - 1), -1, -la} : columns(a, la);
}

/* For a row: the first row of its block in D, and the row with which it was exchanged. */
struct pivot { int lead, partner; };

HELPER struct pivot *new_pivots(bool upper, int n, const int *pivots) {
  struct pivot *rows = zeroed(n, sizeof *rows);
  for (int i = 0; i < n; i++) {
    int stored = get(pivots, upper ? n - 1 - i : i), lead = i;
    if (stored < 0) rows[i++] = (struct pivot){lead, lead};
    rows[i] = (struct pivot){lead, upper ? n - abs(stored) : abs(stored) - 1};
  }
  return rows;
}

/* The library leaves the finished columns of L out of each exchange. With `only_finished`, this makes up for that. */
HELPER void exchange_rows(bool is_undone, bool only_finished, int n, const struct pivot *p, int k, struct view x) {
  EACH(step, 0, n) {
    long i = is_undone ? n - 1 - step : step;
    EACH(j, 0, p[i].partner == i ? 0 : only_finished ? p[i].lead : k) exchange(at(x, i, j), at(x, p[i].partner, j));
  }
}

#define EACH_IN_BLOCKS(p, n) EACH(i, 0, n) EACH(j, p[i].lead, i + 1)

/* A dense L, or its derivatives, without the ones. */
HELPER real *new_multipliers(int n, const struct pivot *p, struct view factors) {
  real *l = new_part(BELOW, n, n, factors);
  EACH_IN_BLOCKS(p, n) ENTRY(l, n, i, j) = 0;
  exchange_rows(false, true, n, p, n, columns(l, n));
  return l;
}

/* Multiplies the n rows of x by the inverse of D. */
HELPER void divide_by_blocks(int n, const struct pivot *p, struct view d, int k, struct view x) {
  EACH(i, 0, n) {
    if (i + 1 == n || p[i + 1].lead != i) {
      EACH(j, 0, k) *at(x, i, j) /= *at(d, i, i);
      continue;
    }
    real off = *at(d, i + 1, i), first = *at(d, i, i) / off, second = *at(d, i + 1, i + 1) / off;
    EACH(j, 0, k) {
      real own = *at(x, i, j) / off, next = *at(x, i + 1, j) / off, divisor = first * second - 1;
      *at(x, i, j) = (second * own - next) / divisor, *at(x, i + 1, j) = (first * next - own) / divisor;
    }
    i++;
  }
}

static void push_blocks(bool upper, int n, INOUT(a), int la, const int *pivots, int info) {
  if (info || n < 1) return spoil(false, triangle(upper), n, info > 0 ? n : 0, da, la);
  struct view factors = from_end_if(upper, n, n, a, la), tangent = from_end_if(upper, n, n, da, la);
  struct pivot *p = new_pivots(upper, n, pivots);
  real *l = new_multipliers(n, p, factors), *f = new_part(DIAGONAL | BELOW, n, n, tangent);
  assign(BELOW, n, n, tangent, rows(f, n));
  exchange_rows(false, false, n, p, n, columns(f, n)), exchange_rows(false, false, n, p, n, rows(f, n));
  trsm(ON_LEFT | UNIT_DIAGONAL, n, n, l, n, f, n), trsm(TRANSPOSED | UNIT_DIAGONAL, n, n, l, n, f, n);
  real *dl = new_part(BELOW, n, n, columns(f, n));
  EACH_IN_BLOCKS(p, n) ENTRY(dl, n, i, j) = 0;
  divide_by_blocks(n, p, factors, n, rows(dl, n));
  trmm_in_triangle(false, ON_LEFT | UNIT_DIAGONAL, n, l, n, dl);
  exchange_rows(true, true, n, p, n, columns(dl, n));
  assign(BELOW, n, n, columns(dl, n), tangent);
  EACH_IN_BLOCKS(p, n) *at(tangent, i, j) = ENTRY(f, n, i, j);
  free(p), free(l), free(f), free(dl);
}

static void sytrf_forward(bool upper, int n, INOUT(a), int la, int *pivots, int room, int *info) {
  sytrf(upper, n, a, la, pivots, room, info);
  push_blocks(upper, n, a, da, la, pivots, *info);
}

static void sytrf_reverse(bool upper, int n, INOUT(a), int la, int *pivots, int room, int *info) {
  if (*info || n < 1) return spoil(true, triangle(upper), n, *info > 0 ? n : 0, da, la);
  if (shortcut_for_zeros(triangle(upper), n, n, da, la)) return;
  struct view factors = from_end_if(upper, n, n, a, la), adjoint = from_end_if(upper, n, n, da, la);
  struct pivot *p = new_pivots(upper, n, pivots);
  real *l = new_multipliers(n, p, factors), *f = new_multipliers(n, p, adjoint);
  trmm_in_triangle(false, ON_LEFT | TRANSPOSED | UNIT_DIAGONAL, n, l, n, f);
  divide_by_blocks(n, p, factors, n, rows(f, n));
  fill(ABOVE, n, n, 0, f, n);
  EACH_IN_BLOCKS(p, n) ENTRY(f, n, i, j) = *at(adjoint, i, j);
  trsm(ON_LEFT | TRANSPOSED | UNIT_DIAGONAL, n, n, l, n, f, n), trsm(UNIT_DIAGONAL, n, n, l, n, f, n);
  exchange_rows(true, false, n, p, n, columns(f, n)), exchange_rows(true, false, n, p, n, rows(f, n));
  fold(n, f, adjoint);
  free(p), free(l), free(f);
}

void ROUTINE(sytrf)(Flag uplo, Int n, real *a, Int la, int *pivots, real *work, Int room, int *info) {
  QUERY(NAME(sytrf)(uplo, n, NULL, la, NULL, ASKED, info, L1));
  APPLY(sytrf, IS_UPPER(uplo), *n, RESULT(a, span(*n, *n, *la)), *la, PIVOTS(pivots, *n), *room);
}

void ROUTINE(sytrs)(Flag uplo, Int order, Int k, const real *a, Int la, const int *pivots, real *b, Int lb, int *info) {
  int n = *order;
  put(info, 0, 0);
  if (n < 1 || *k < 1) return;
  struct view factors = from_end_if(IS_UPPER(uplo), n, n, a, *la), given = from_end_if(IS_UPPER(uplo), n, *k, b, *lb);
  struct pivot *p = new_pivots(IS_UPPER(uplo), n, pivots);
  real *l = new_multipliers(n, p, factors), *x = new_part(WHOLE, n, *k, given);
  exchange_rows(false, false, n, p, *k, columns(x, n));
  trsm(ON_LEFT | UNIT_DIAGONAL, n, *k, l, n, x, n);
  divide_by_blocks(n, p, factors, *k, columns(x, n));
  trsm(ON_LEFT | TRANSPOSED | UNIT_DIAGONAL, n, *k, l, n, x, n);
  exchange_rows(true, false, n, p, *k, columns(x, n));
  assign(WHOLE, n, *k, columns(x, n), given);
  free(p), free(l), free(x);
}

#define SYSV bool upper, int n, int k, INOUT(a), int la, int *pivots, INOUT(x), int lx, int room, int *info

static void sysv_forward(SYSV) {
  sysv(upper, n, k, a, la, pivots, x, lx, room, info);
  if (!*info) push_symmetric(upper, n, k, da, la, x, dx, lx), sytrs(upper, n, k, a, la, pivots, dx, lx);
  push_blocks(upper, n, a, da, la, pivots, *info);
}

static void sysv_reverse(SYSV) {
  sytrf_reverse(upper, n, a, da, la, pivots, room, info);
  if (!*info) sytrs(upper, n, k, a, la, pivots, dx, lx), pull_symmetric(upper, n, k, da, la, x, dx, lx);
}

void ROUTINE(sysv)(Flag uplo, Int n, Int k, real *a, Int la, int *pivots, real *b, Int lb, real *work, Int room, int *info) {
  QUERY(NAME(sysv)(uplo, n, k, NULL, la, NULL, NULL, lb, ASKED, info, L1));
  APPLY(sysv, IS_UPPER(uplo), *n, *k, RESULT(a, span(*n, *n, *la)), *la, PIVOTS(pivots, *n), RESULT(b, span(*n, *k, *lb)), *lb,
        *room);
}
