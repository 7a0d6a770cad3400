/* General matrices: LU factors, and solutions from them. */
#pragma once
#include "lapack.h"

/* With P A = L U and F = L^-1 P dA U^-1, dL = L below(F) and dU = (F - below(F)) U. What lies beyond the leading
 * square is a triangular solve. */

enum { BY_L = UNIT_DIAGONAL, BY_U = IS_ABOVE };

static void getrf(int m, int n, number *a, int la, int *pivots, int *info) {
  *info = STATUS(NAME(getrf)(INT(m), INT(n), a, INT(la), pivots, INFO));
}

static void getrs(bool turned, int n, int k, const number *a, int la, const int *pivots, number *b, int lb) {
  STATUS(NAME(getrs)(TURNED(turned), INT(n), INT(k), a, INT(la), pivots, b, INT(lb), INFO, L1));
}

static void gesv(int n, int k, number *a, int la, int *pivots, number *b, int lb, int *info) {
  /* With nothing to solve, OpenBLAS leaves out the factors that LAPACK promises. */
  if (!k) return getrf(n, n, a, la, pivots, info);
  *info = STATUS(NAME(gesv)(INT(n), INT(k), a, INT(la), pivots, b, INT(lb), INFO));
}

/* Replaces F by L below(F) + (F - below(F)) U, or with TRANSPOSED applies the transpose of that map. */
static void multiply_parts(int transposed, int n, const number *a, int la, number *f, int lf) {
  EACH(upper, 0, 2) {
    int how = upper ? BY_U : BY_L | ON_LEFT;
    number *part = new_part(part_of(how), n, n, columns(f, lf));
    trmm_in_triangle(upper, how | transposed, n, a, la, part);
    assign(part_of(how), n, n, columns(part, n), columns(f, lf));
    free(part);
  }
}

/* A zero pivot in the last row has nothing below it to divide, so the factors are still smooth. */
HELPER bool has_smooth_factors(int m, int info) { return info == 0 || info == m; }

/* No derivative of the factors depends on that pivot, so a copy in which it is 1 serves. Null if there is no need. */
HELPER number *new_regular(int m, int n, const number *a, int la, int info) {
  if (!info) return NULL;
  number *regular = new_matrix(la, n);
  add(WHOLE, m, n, &one, columns(a, la), columns(regular, la));
  *at(columns(regular, la), m - 1, m - 1) += 1;
  return regular;
}

static void push_factors(int m, int n, INOUT(a), int la, const int *pivots, int info) {
  int k = least(m, n);
  if (!has_smooth_factors(m, info)) return spoil(false, WHOLE, m, info > 0 ? n : 0, da, la);
  if (k < 1) return;
  number *regular = new_regular(m, n, a, la, info);
  if (regular) a = regular;
  permute(false, k, pivots, n, columns(da, la));
  trsm(ON_LEFT | BY_L, k, k, a, la, da, la);
  trsm(BY_U, k, k, a, la, da, la);
  multiply_parts(0, k, a, la, da, la);
  if (n > k) push_solve(ON_LEFT | BY_L, k, n - k, a, da, la, a + (long)k * la, da + (long)k * la, la);
  if (m > k) push_solve(BY_U, m - k, k, a, da, la, a + k, da + k, la);
  free(regular);
}

static void getrf_forward(int m, int n, INOUT(a), int la, int *pivots, int *info) {
  getrf(m, n, a, la, pivots, info);
  push_factors(m, n, a, da, la, pivots, *info);
}

static void getrf_reverse(int m, int n, INOUT(a), int la, int *pivots, int *info) {
  int k = least(m, n);
  if (!has_smooth_factors(m, *info)) return spoil(true, WHOLE, m, *info > 0 ? n : 0, da, la);
  if (k < 1 || shortcut_for_zeros(WHOLE, m, n, da, la)) return;
  number *regular = new_regular(m, n, a, la, *info);
  if (regular) a = regular;
  if (n > k) trsm_reverse(ON_LEFT | BY_L, k, n - k, a, da, la, a + (long)k * la, da + (long)k * la, la);
  if (m > k) trsm_reverse(BY_U, m - k, k, a, da, la, a + k, da + k, la);
  multiply_parts(TRANSPOSED, k, a, la, da, la);
  trsm(BY_U | TRANSPOSED, k, k, a, la, da, la);
  trsm(ON_LEFT | BY_L | TRANSPOSED, k, k, a, la, da, la);
  permute(true, k, pivots, n, columns(da, la));
  free(regular);
}

void ROUTINE(getrf)(Int m, Int n, number *a, Int la, int *pivots, int *info) {
  APPLY(getrf, *m, *n, RESULT(a, span(*m, *n, *la)), *la, PIVOTS(pivots, least(*m, *n)));
  /* NaN would not show: a product of two zero pivots gives each the seed 0, though a determinant may have a slope. */
  if (*info > 0 && !has_smooth_factors(*m, *info))
    __adcc_stop_if_active(a, "`getrf` met a zero pivot above the last row, where its factors have no derivative");
}

void ROUTINE(getrs)(Flag trans, Int n, Int k, const number *a, Int la, const int *pivots, number *b, Int lb, int *info) {
  bool turned = IS_TURNED(trans);
  if (NEEDS_CONJUGATING(trans)) conjugate(*n, *k, b, *lb);
  if (!turned) permute(false, *n, pivots, *k, columns(b, *lb));
  trsm(ON_LEFT | (turned ? BY_U | TRANSPOSED : BY_L), *n, *k, a, *la, b, *lb);
  trsm(ON_LEFT | (turned ? BY_L | TRANSPOSED : BY_U), *n, *k, a, *la, b, *lb);
  if (turned) permute(true, *n, pivots, *k, columns(b, *lb));
  if (NEEDS_CONJUGATING(trans)) conjugate(*n, *k, b, *lb);
  put(info, 0, 0);
}

/* The solution's derivatives go straight to A, not through its factors, so they take one more solve. */

#define GESV int n, int k, INOUT(a), int la, int *pivots, INOUT(x), int lx, int *info

static void gesv_forward(GESV) {
  gesv(n, k, a, la, pivots, x, lx, info);
  if (!*info) {
    gemm(false, false, n, k, n, &minus_one, da, la, x, lx, &one, dx, lx);
    getrs(false, n, k, a, la, pivots, dx, lx);
  }
  push_factors(n, n, a, da, la, pivots, *info);
}

static void gesv_reverse(GESV) {
  getrf_reverse(n, n, a, da, la, pivots, info);
  if (*info) return;
  getrs(true, n, k, a, la, pivots, dx, lx);
  gemm(false, true, n, n, k, &minus_one, dx, lx, x, lx, &one, da, la);
}

void ROUTINE(gesv)(Int n, Int k, number *a, Int la, int *pivots, number *b, Int lb, int *info) {
  APPLY(gesv, *n, *k, RESULT(a, span(*n, *n, *la)), *la, PIVOTS(pivots, *n), RESULT(b, span(*n, *k, *lb)), *lb);
}
