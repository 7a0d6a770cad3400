/* The routines of BLAS that have array rules for real numbers only. */
#pragma once
#include "blas.h"

static real dot_forward(int n, IN(x), int ix, IN(y), int iy, real *dresult) {
  *dresult = (dx ? dot(n, dx, ix, y, iy) : 0) + (dy ? dot(n, x, ix, dy, iy) : 0);
  return dot(n, x, ix, y, iy);
}

static void dot_reverse(int n, IN(x), int ix, IN(y), int iy, real result, real dresult) {
  if (dx) axpy(n, &dresult, y, iy, dx, ix);
  if (dy) axpy(n, &dresult, x, ix, dy, iy);
}

real ROUTINE(dot)(Int n, const real *x, Int ix, const real *y, Int iy) {
  return ad_apply(dot, dot_forward, dot_reverse, length(n), INPUT(x, reach(VALUE(n), VALUE(ix))), VALUE(ix),
                  INPUT(y, reach(VALUE(n), VALUE(iy))), VALUE(iy));
}

/* Like fabs, it has the derivative 0 at 0. Each slope is formed first, since that cannot leave the range of a real. */
static real nrm2_forward(int n, IN(x), int ix, real *dresult) {
  real norm = nrm2(n, x, ix), sum = 0;
  for (long i = 0, at = 0; i < n && norm; i++, at += abs(ix)) sum += x[at] / norm * dx[at];
  return *dresult = sum, norm;
}

static void nrm2_reverse(int n, IN(x), int ix, real norm, real dresult) {
  if (shortcut_for_zeros(WHOLE, 1, 1, &dresult, 1)) return;
  for (long i = 0, at = 0; i < n && norm; i++, at += abs(ix)) dx[at] += x[at] / norm * dresult;
}

real ROUTINE(nrm2)(Int n, const real *x, Int ix) {
  return ad_apply(nrm2, nrm2_forward, nrm2_reverse, length(n), AD_IN(x, reach(VALUE(n), VALUE(ix))), VALUE(ix));
}

/* The term beta y, in each mode. */
HELPER void push_old_vector(int n, IN(beta), IN(y), int iy) {
  rescale(1, n, beta, dy, abs(iy));
  if (dbeta) axpy(n, dbeta, y, iy, dy, iy);
}

HELPER void pull_old_vector(int n, IN(beta), IN(y), int iy) {
  if (dbeta) *dbeta += dot(n, y, iy, dy, iy);
  rescale(1, n, beta, dy, abs(iy));
}

#define GEMV bool turned, int m, int n, IN(alpha), IN(a), int la, IN(x), int ix, IN(beta), INOUT(y), int iy

static void gemv_forward(GEMV) {
  if (m > 0 && n > 0) push_old_vector(turned ? n : m, beta, dbeta, y, dy, iy);
  if (dalpha) gemv(turned, m, n, dalpha, a, la, x, ix, &one, dy, iy);
  if (da) gemv(turned, m, n, alpha, da, la, x, ix, &one, dy, iy);
  if (dx) gemv(turned, m, n, alpha, a, la, dx, ix, &one, dy, iy);
  gemv(turned, m, n, alpha, a, la, x, ix, beta, y, iy);
}

static void gemv_reverse(GEMV) {
  if (m < 1 || n < 1) return;
  if (dalpha) {
    real *product = new_matrix(turned ? n : m, 1);
    gemv(turned, m, n, &one, a, la, x, ix, &one, product, 1);
    *dalpha += dot(turned ? n : m, product, 1, dy, iy);
    free(product);
  }
  if (da && turned) ger(m, n, alpha, x, ix, dy, iy, da, la);
  if (da && !turned) ger(m, n, alpha, dy, iy, x, ix, da, la);
  if (dx) gemv(!turned, m, n, alpha, a, la, dy, iy, &one, dx, ix);
  pull_old_vector(turned ? n : m, beta, dbeta, y, dy, iy);
}

void ROUTINE(gemv)(LAYOUT Flag trans, Int height, Int width, Number alpha, const real *a, Int la, const real *x, Int ix,
                   Number beta, real *y, Int iy) {
  bool turned = IS_TURNED(trans) != IS_BY_ROWS;
  int m = VALUE(IS_BY_ROWS ? width : height), n = VALUE(IS_BY_ROWS ? height : width);
  ad_apply(gemv, gemv_forward, gemv_reverse, turned, m, n, SCALAR(alpha), INPUT(a, span(m, n, VALUE(la))), VALUE(la),
           INPUT(x, reach(turned ? m : n, VALUE(ix))), VALUE(ix), SCALAR(beta),
           AD_INOUT(y, reach(turned ? n : m, VALUE(iy))), VALUE(iy));
}

#define GER int m, int n, IN(alpha), IN(x), int ix, IN(y), int iy, INOUT(a), int la

static void ger_forward(GER) {
  if (dalpha) ger(m, n, dalpha, x, ix, y, iy, da, la);
  if (dx) ger(m, n, alpha, dx, ix, y, iy, da, la);
  if (dy) ger(m, n, alpha, x, ix, dy, iy, da, la);
  ger(m, n, alpha, x, ix, y, iy, a, la);
}

static void ger_reverse(GER) {
  if (dalpha) {
    real *product = new_matrix(m, 1);
    gemv(false, m, n, &one, da, la, y, iy, &one, product, 1);
    *dalpha += dot(m, product, 1, x, ix);
    free(product);
  }
  if (dx) gemv(false, m, n, alpha, da, la, y, iy, &one, dx, ix);
  if (dy) gemv(true, m, n, alpha, da, la, x, ix, &one, dy, iy);
}

HELPER void apply_ger(Int m, Int n, Number alpha, const real *x, Int ix, const real *y, Int iy, real *a, Int la) {
  ad_apply(ger, ger_forward, ger_reverse, VALUE(m), VALUE(n), SCALAR(alpha), INPUT(x, reach(VALUE(m), VALUE(ix))),
           VALUE(ix), INPUT(y, reach(VALUE(n), VALUE(iy))), VALUE(iy),
           AD_INOUT(a, span(VALUE(m), VALUE(n), VALUE(la))), VALUE(la));
}

void ROUTINE(ger)(LAYOUT Int m, Int n, Number alpha, const real *x, Int ix, const real *y, Int iy, real *a, Int la) {
  if (IS_BY_ROWS) apply_ger(n, m, alpha, y, iy, x, ix, a, la);
  else apply_ger(m, n, alpha, x, ix, y, iy, a, la);
}

#define SYMV bool upper, int n, IN(alpha), IN(a), int la, IN(x), int ix, IN(beta), INOUT(y), int iy

static void symv_forward(SYMV) {
  push_old_vector(n, beta, dbeta, y, dy, iy);
  if (dalpha) symv(upper, n, dalpha, a, la, x, ix, &one, dy, iy);
  if (da) symv(upper, n, alpha, da, la, x, ix, &one, dy, iy);
  if (dx) symv(upper, n, alpha, a, la, dx, ix, &one, dy, iy);
  symv(upper, n, alpha, a, la, x, ix, beta, y, iy);
}

/* Where BLAS takes `count` of a vector's n elements to start. */
HELPER const real *slice(const real *x, int n, int ix, int first, int count) {
  return x + (long)(ix < 0 ? first + count - n : first) * ix;
}

/* ger, on a part of a. */
HELPER void add_outer(int part, int n, const real *alpha, const real *x, int ix, const real *y, int iy, struct view a) {
  EACH_COLUMN(part, n, n)
    ger(count, 1, alpha, slice(x, n, ix, first, count), ix, slice(y, n, iy, j, 1), 1, at(a, first, j), a.across);
}

static void symv_reverse(SYMV) {
  if (dalpha) {
    real *product = new_matrix(n, 1);
    symv(upper, n, &one, a, la, x, ix, &one, product, 1);
    *dalpha += dot(n, product, 1, dy, iy);
    free(product);
  }
  if (da) add_outer(triangle(upper), n, alpha, x, ix, dy, iy, columns(da, la));
  if (da) add_outer(upper ? ABOVE : BELOW, n, alpha, dy, iy, x, ix, columns(da, la));
  if (dx) symv(upper, n, alpha, a, la, dy, iy, &one, dx, ix);
  pull_old_vector(n, beta, dbeta, y, dy, iy);
}

void ROUTINE(symv)(LAYOUT Flag uplo, Int order, Number alpha, const real *a, Int la, const real *x, Int ix, Number beta,
                   real *y, Int iy) {
  int n = VALUE(order);
  ad_apply(symv, symv_forward, symv_reverse, IS_UPPER(uplo), n, SCALAR(alpha), INPUT(a, span(n, n, VALUE(la))), VALUE(la),
           INPUT(x, reach(n, VALUE(ix))), VALUE(ix), SCALAR(beta), AD_INOUT(y, reach(n, VALUE(iy))), VALUE(iy));
}

#define SYRK bool upper, bool turned, int n, int k, IN(alpha), IN(a), int la, IN(beta), INOUT(c), int lc

static void syrk_forward(SYRK) {
  syrk(upper, turned, n, dalpha ? k : 0, dalpha ? dalpha : &one, a, la, beta, dc, lc);
  if (dbeta) add(triangle(upper), n, n, dbeta, columns(c, lc), columns(dc, lc));
  if (da) {
    real *half = new_matrix(n, n);
    gemm(turned, !turned, n, n, k, alpha, da, la, a, la, &one, half, at_least_1(n));
    add(triangle(upper), n, n, &one, columns(half, n), columns(dc, lc));
    add(triangle(upper), n, n, &one, rows(half, n), columns(dc, lc));
    free(half);
  }
  syrk(upper, turned, n, k, alpha, a, la, beta, c, lc);
}

static void syrk_reverse(SYRK) {
  if (n < 1) return;
  if (dalpha) {
    real *product = new_matrix(n, n);
    syrk(upper, turned, n, k, &one, a, la, &one, product, n);
    *dalpha += inner(triangle(upper), n, n, columns(product, n), columns(dc, lc));
    free(product);
  }
  if (da) {
    real *both = new_part(triangle(upper), n, n, columns(dc, lc));
    add(triangle(upper), n, n, &one, columns(dc, lc), rows(both, n));
    if (turned) gemm(false, false, k, n, n, alpha, a, la, both, n, &one, da, la);
    else gemm(false, false, n, k, n, alpha, both, n, a, la, &one, da, la);
    free(both);
  }
  if (dbeta) *dbeta += inner(triangle(upper), n, n, columns(c, lc), columns(dc, lc));
  syrk(upper, false, n, 0, &one, &zero, n, beta, dc, lc);
}

void ROUTINE(syrk)(LAYOUT Flag uplo, Flag trans, Int order, Int k, Number alpha, const real *a, Int la, Number beta, real *c,
                   Int lc) {
  bool turned = IS_TURNED(trans) != IS_BY_ROWS;
  int n = VALUE(order);
  ad_apply(syrk, syrk_forward, syrk_reverse, IS_UPPER(uplo), turned, n, VALUE(k), SCALAR(alpha),
           INPUT(a, span_if_turned(turned, n, VALUE(k), VALUE(la))), VALUE(la), SCALAR(beta),
           AD_INOUT(c, span(n, n, VALUE(lc))), VALUE(lc));
}
