/* The routines of BLAS that have array rules, for real and complex numbers. */
#pragma once
#include "matrices.h"

static void axpy_forward(int n, IN(alpha), IN(x), int ix, INOUT(y), int iy) {
  if (dx) axpy(n, alpha, dx, ix, dy, iy);
  if (dalpha) axpy(n, dalpha, x, ix, dy, iy);
  axpy(n, alpha, x, ix, y, iy);
}

static void axpy_reverse(int n, IN(alpha), IN(x), int ix, INOUT(y), int iy) {
  if (dalpha) *dalpha += dot(n, x, ix, dy, iy);
  if (dx) axpy(n, CONJUGATED(alpha), dy, iy, dx, ix);
}

void ROUTINE(axpy)(Int n, Number alpha, const number *x, Int ix, number *y, Int iy) {
  ad_apply(axpy, axpy_forward, axpy_reverse, length(n), SCALAR(alpha), INPUT(x, reach(VALUE(n), VALUE(ix))), VALUE(ix),
           AD_INOUT(y, reach(VALUE(n), VALUE(iy))), VALUE(iy));
}

static void scal_forward(int n, IN(alpha), INOUT(x), int ix) {
  scal(n, alpha, dx, ix);
  if (dalpha && ix > 0) axpy(n, dalpha, x, ix, dx, ix);
  scal(n, alpha, x, ix);
}

static void scal_reverse(int n, IN(alpha), INOUT(x), int ix) {
  if (dalpha && ix > 0) *dalpha += dot(n, x, ix, dx, ix);
  scal(n, CONJUGATED(alpha), dx, ix);
}

void ROUTINE(scal)(Int n, Number alpha, number *x, Int ix) {
  ad_apply(scal, scal_forward, scal_reverse, length(n), SCALAR(alpha), AD_INOUT(x, reach(VALUE(n), VALUE(ix))), VALUE(ix));
}

static void copy_forward(int n, IN(x), int ix, INOUT(y), int iy) {
  copy(n, dx ? dx : &zero, dx ? ix : 0, dy, iy);
  copy(n, x, ix, y, iy);
}

/* With an increment of 0, only the last element stays in y. */
static void copy_reverse(int n, IN(x), int ix, INOUT(y), int iy) {
  if (n < 1 || (dx == dy && ix == iy)) return;
  /* Programs shift or fill an array from its own elements. */
  if (dx && iy && dx < dy + reach(n, iy) && dy < dx + reach(n, ix)) {
    number *seeds = new_matrix(n, 1);
    copy(n, dy, iy, seeds, 1), copy(n, &zero, 0, dy, iy), axpy(n, &one, seeds, 1, dx, ix);
    return free(seeds);
  }
  if (dx) axpy(iy ? n : 1, &one, dy, iy, iy || ix < 0 ? dx : dx + (n - 1L) * ix, ix);
  copy(n, &zero, 0, dy, iy);
}

void ROUTINE(copy)(Int n, const number *x, Int ix, number *y, Int iy) {
  ad_apply(copy, copy_forward, copy_reverse, length(n), INPUT(x, reach(VALUE(n), VALUE(ix))), VALUE(ix),
           AD_INOUT(y, reach(VALUE(n), VALUE(iy))), VALUE(iy));
}

#define GEMM \
  bool a_turned, bool b_turned, int m, int n, int k, IN(alpha), IN(a), int la, IN(b), int lb, IN(beta), INOUT(c), int lc

static void gemm_forward(GEMM) {
  rescale(m, n, beta, dc, lc);
  if (dbeta) add(WHOLE, m, n, dbeta, columns(c, lc), columns(dc, lc));
  if (dalpha) gemm(a_turned, b_turned, m, n, k, dalpha, a, la, b, lb, &one, dc, lc);
  if (da) gemm(a_turned, b_turned, m, n, k, alpha, da, la, b, lb, &one, dc, lc);
  if (db) gemm(a_turned, b_turned, m, n, k, alpha, a, la, db, lb, &one, dc, lc);
  gemm(a_turned, b_turned, m, n, k, alpha, a, la, b, lb, beta, c, lc);
}

static void gemm_reverse(GEMM) {
  if (m < 1 || n < 1) return;
  if (dalpha) {
    number *product = new_matrix(m, n);
    gemm(a_turned, b_turned, m, n, k, &one, a, la, b, lb, &one, product, m);
    *dalpha += inner(WHOLE, m, n, columns(product, m), columns(dc, lc));
    free(product);
  }
  if (da && a_turned) gemm(b_turned, true, k, m, n, alpha, b, lb, dc, lc, &one, da, la);
  if (da && !a_turned) gemm(false, !b_turned, m, k, n, CONJUGATED(alpha), dc, lc, b, lb, &one, da, la);
  if (db && b_turned) gemm(true, a_turned, n, k, m, alpha, dc, lc, a, la, &one, db, lb);
  if (db && !b_turned) gemm(!a_turned, false, k, n, m, CONJUGATED(alpha), a, la, dc, lc, &one, db, lb);
  if (dbeta) *dbeta += inner(WHOLE, m, n, columns(c, lc), columns(dc, lc));
  rescale(m, n, CONJUGATED(beta), dc, lc);
}

HELPER long span_if_turned(bool turned, int m, int n, int leading) {
  return span(turned ? n : m, turned ? m : n, leading);
}

/* A complex matrix that is to be only transposed, or only conjugated, is replaced by this copy. Otherwise it is null. */
HELPER number *new_conjugate(Flag trans, int height, int width, const number **a, int *la) {
  if (!NEEDS_CONJUGATING(trans) || !*a) return NULL;
  int m = IS_TURNED(trans) ? width : height, n = IS_TURNED(trans) ? height : width;
  number *conjugated = new_part(WHOLE, m, n, columns(*a, *la));
  conjugate(m, n, conjugated, m);
  return *a = conjugated, *la = at_least_1(m), conjugated;
}

HELPER void apply_gemm(Flag transa, Flag transb, int m, int n, int k, Number alpha, const number *a, int la,
                       const number *b, int lb, Number beta, number *c, int lc) {
  bool a_turned = IS_TURNED(transa), b_turned = IS_TURNED(transb);
  number *own_a = new_conjugate(transa, m, k, &a, &la), *own_b = new_conjugate(transb, k, n, &b, &lb);
  ad_apply(gemm, gemm_forward, gemm_reverse, a_turned, b_turned, m, n, k, SCALAR(alpha),
           INPUT(a, span_if_turned(a_turned, m, k, la)), la, INPUT(b, span_if_turned(b_turned, k, n, lb)), lb, SCALAR(beta),
           AD_INOUT(c, span(m, n, lc)), lc);
  if (COMPLEX) free(own_a), free(own_b);
}

void ROUTINE(gemm)(LAYOUT Flag transa, Flag transb, Int m, Int n, Int k, Number alpha, const number *a, Int la,
                   const number *b, Int lb, Number beta, number *c, Int lc) {
  if (IS_BY_ROWS) apply_gemm(transb, transa, VALUE(n), VALUE(m), VALUE(k), alpha, b, VALUE(lb), a, VALUE(la), beta, c, VALUE(lc));
  else apply_gemm(transa, transb, VALUE(m), VALUE(n), VALUE(k), alpha, a, VALUE(la), b, VALUE(lb), beta, c, VALUE(lc));
}

/* Adds to dx what the tangent of a triangular matrix makes of x. */
HELPER void push_triangle(int how, int m, int n, const number *alpha, const number *da, int la, IN(x), int lx) {
  if (!da || m < 1 || n < 1) return;
  int order = how & ON_LEFT ? m : n;
  number *change = new_part(part_of(how), order, order, columns(da, la));
  if (how & ON_LEFT) gemm(how & TRANSPOSED, false, m, n, m, alpha, change, m, x, lx, &one, dx, lx);
  else gemm(false, how & TRANSPOSED, m, n, n, alpha, x, lx, change, n, &one, dx, lx);
  free(change);
}

/* The tangent of a triangular solve, given its solution x. */
static void push_solve(int how, int m, int n, IN(a), int la, IN(x), int lx) {
  push_triangle(how, m, n, &minus_one, da, la, x, dx, lx);
  trsm(how, m, n, a, la, dx, lx);
}

static void trsm_forward(int how, int m, int n, IN(a), int la, INOUT(x), int lx) {
  trsm(how, m, n, a, la, x, lx);
  push_solve(how, m, n, a, da, la, x, dx, lx);
}

/* Adds to the adjoint of a triangular matrix that was applied to x, where the product has the seeds y. */
HELPER void pull_triangle(int how, int m, int n, const number *alpha, const number *x, const number *y, int leading,
                          number *da, int la) {
  bool is_left = how & ON_LEFT, is_y_first = is_left != !!(how & TRANSPOSED);
  add_product(part_of(how), !is_left, is_left, is_left ? m : n, is_left ? n : m, alpha, is_y_first ? y : x, leading,
              is_y_first ? x : y, leading, da, la);
}

static void trsm_reverse(int how, int m, int n, IN(a), int la, INOUT(x), int lx) {
  if (m < 1 || n < 1 || shortcut_for_zeros(WHOLE, m, n, dx, lx)) return;
  trsm(how ^ TRANSPOSED, m, n, a, la, dx, lx);
  if (da) pull_triangle(how, m, n, &minus_one, x, dx, lx, da, la);
}

static void trmm_forward(int how, int m, int n, IN(a), int la, INOUT(x), int lx) {
  trmm(how, m, n, a, la, dx, lx);
  push_triangle(how, m, n, &one, da, la, x, dx, lx);
  trmm(how, m, n, a, la, x, lx);
}

static void trmm_reverse(int how, int m, int n, IN(a), int la, INOUT(x), int lx) {
  if (m < 1 || n < 1) return;
  if (da) pull_triangle(how, m, n, &one, x, dx, lx, da, la);
  trmm(how ^ TRANSPOSED, m, n, a, la, dx, lx);
}

HELPER bool can_solve(int how, int n, const number *a, int la) {
  bool can = a;
  EACH_ENTRY(part_of(how), n, a ? n : 0) {
    real size = MATH(fabs)(__real__ ENTRY(a, la, i, j)) + MATH(fabs)(__imag__ ENTRY(a, la, i, j));
    can &= i == j ? __builtin_isnormal(size) : __builtin_isfinite(size);
  }
  return can;
}

#define WITH_TRIANGLE \
  LAYOUT Flag side, Flag uplo, Flag trans, Flag diag, Int height, Int width, Number alpha, const number *a, Int la, number *b, Int lb
#define READ_TRIANGLE                                                                                                      \
  int how = IS_LEFT(side) * ON_LEFT | IS_UPPER(uplo) * IS_ABOVE | IS_TURNED(trans) * TRANSPOSED | IS_UNIT(diag) * UNIT_DIAGONAL; \
  int m = VALUE(IS_BY_ROWS ? width : height), n = VALUE(IS_BY_ROWS ? height : width), order = how & ON_LEFT ? m : n

/* With an alpha of 0 the library does not look at A. If that has no inverse, B is 0 whatever A and B are, and its slope
 * along alpha is infinite, like that of a root. */
void ROUTINE(trsm)(WITH_TRIANGLE) {
  READ_TRIANGLE;
  rescale(m, n, &(number){NUMBER_OF(alpha)}, b, VALUE(lb));
  if (NUMBER_OF(alpha) == 0 && !can_solve(how, order, a, VALUE(la))) {
    EACH_ENTRY(WHOLE, m, n) ENTRY(b, VALUE(lb), i, j) = LIKE((real)0, __builtin_sqrt(__real__ ENTRY(b, VALUE(lb), i, j)));
    return;
  }
  if (NEEDS_CONJUGATING(trans)) conjugate(m, n, b, VALUE(lb));
  ad_apply(trsm, trsm_forward, trsm_reverse, how, m, n, INPUT(a, span(order, order, VALUE(la))), VALUE(la),
           RESULT(b, span(m, n, VALUE(lb))), VALUE(lb));
  if (NEEDS_CONJUGATING(trans)) conjugate(m, n, b, VALUE(lb));
}

void ROUTINE(trmm)(WITH_TRIANGLE) {
  READ_TRIANGLE;
  if (NEEDS_CONJUGATING(trans)) conjugate(m, n, b, VALUE(lb));
  if (a) ad_apply(trmm, trmm_forward, trmm_reverse, how, m, n, INPUT(a, span(order, order, VALUE(la))), VALUE(la),
                  AD_INOUT(b, span(m, n, VALUE(lb))), VALUE(lb));
  if (NEEDS_CONJUGATING(trans)) conjugate(m, n, b, VALUE(lb));
  rescale(m, n, &(number){NUMBER_OF(alpha)}, b, VALUE(lb));
}
