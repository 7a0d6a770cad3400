/* Householder's QR, by blocks, so that most of its work and of its derivative's is in products of matrices. */
#pragma once
#include "lapack.h"

/* Multiplies c by a block Q of k reflections of length m, or by Q'. It has n columns on the left, or n rows on the right.
 * Q = I - V U^-1 diag(tau) V', where U is the unit upper triangle of diag(tau) V'V. */
static void reflect(bool on_left, bool turned, int m, int k, const real *a, int la, const real *tau, int n, real *c, int lc) {
  if (n < 1) return;
  real *v = new_triangle(UNIT_DIAGONAL, m, k, columns(a, la)), *u = new_matrix(k, k), *w = new_matrix(k, n);
  gemm(true, false, k, k, m, &one, v, m, v, m, &one, u, k);
  EACH_ENTRY(ABOVE, k, k) ENTRY(u, k, i, j) *= tau[i];
  gemm(true, !on_left, k, n, m, &one, v, m, c, lc, &one, w, k);
  if (on_left == turned) trsm(ON_LEFT | IS_ABOVE | UNIT_DIAGONAL | TRANSPOSED, k, n, u, k, w, k);
  EACH_ENTRY(WHOLE, k, n) ENTRY(w, k, i, j) *= tau[i];
  if (on_left != turned) trsm(ON_LEFT | IS_ABOVE | UNIT_DIAGONAL, k, n, u, k, w, k);
  if (on_left) gemm(false, false, m, n, k, &minus_one, v, m, w, k, &one, c, lc);
  else gemm(true, true, n, m, k, &minus_one, w, k, v, m, &one, c, lc);
  free(v), free(u), free(w);
}

/* The reverse sweep keeps what each block is applied to, so their number is bounded. */
enum { NARROW = 8, MOST_BLOCKS = 12 };
HELPER int block_width(int k) { return most(4 * NARROW, (k + MOST_BLOCKS - 1) / MOST_BLOCKS); }

/* The same for all k reflections. With `is_triangular`, c is 0 below its diagonal. */
HELPER void reflect_all(bool on_left, bool turned, bool is_triangular, int m, int k, const real *a, int la, const real *tau,
                        int n, real *c, int lc) {
  int width = block_width(k), blocks = (k + width - 1) / width;
  EACH(step, 0, blocks) {
    int j = width * (on_left == turned ? step : blocks - 1 - step), skipped = is_triangular ? j : 0;
    reflect(on_left, turned, m - j, least(width, k - j), &ENTRY(a, la, j, j), la, tau + j, n - skipped,
            on_left ? &ENTRY(c, lc, j, skipped) : &ENTRY(c, lc, 0, j), lc);
  }
}

/* The library does not reflect a column that is 0 below its head, though it does anywhere nearby. This does, which changes
 * the sign of a row of R. */
static void factor_columns(int m, int n, real *a, int la, real *tau) {
  EACH(j, 0, n) {
    real *x = &ENTRY(a, la, j, j), norm = nrm2(m - j, x, 1), beta = __builtin_signbit(*x) ? norm : -norm;
    tau[j] = 0;
    if (norm == 0 || j == m - 1) continue;
    real factor = 1 / (*x - beta);
    tau[j] = (beta - *x) / beta, *x = beta;
    EACH(i, 1, m - j) x[i] *= factor;
    EACH(c, j + 1, n) {
      real *y = &ENTRY(a, la, j, c), sum = *y;
      EACH(i, 1, m - j) sum += x[i] * y[i];
      sum *= tau[j], *y -= sum;
      EACH(i, 1, m - j) y[i] -= x[i] * sum;
    }
  }
}

#define BY_BLOCKS(name, factor_block, widest)                                                                \
  static void name(int m, int n, real *a, int la, real *tau) {                                               \
    for (int j = 0, k = least(m, n), width; j < k; j += width) {                                             \
      real *block = &ENTRY(a, la, j, j);                                                                     \
      factor_block(m - j, width = least(widest, k - j), block, la, tau + j);                                 \
      reflect(true, true, m - j, width, block, la, tau + j, n - j - width, &ENTRY(block, la, 0, width), la); \
    }                                                                                                        \
  }
BY_BLOCKS(factor_panel, factor_columns, NARROW)
BY_BLOCKS(factor_qr, factor_panel, block_width(k))

/* Gives such columns the library's factors. Those jump, and with `must_be_smooth` the zeros may not move. */
HELPER void unreflect(bool must_be_smooth, int m, int n, real *a, int la, real *tau) {
  EACH(j, 0, least(m - 1, n)) {
    long zeros = 0;
    while (j + 1 + zeros < m && ENTRY(a, la, j + 1 + zeros, j) == 0) zeros++;
    if (j + 1 + zeros < m) continue;
    real all = 0;
    EACH(i, j + 1, m) all += ENTRY(a, la, i, j) * (1 + (real)0.618 * (i - j) / m);
    if (must_be_smooth) __adcc_tie_jumps(all, "the factors of `geqrf` jump where a column is 0 below the diagonal");
    EACH(c, j, tau[j] == 0 ? j : n) ENTRY(a, la, j, c) *= -1;
    tau[j] = 0;
  }
}

void ROUTINE(geqrf)(Int m, Int n, real *a, Int la, real *tau, real *work, Int room, int *info) {
  QUERY(NAME(geqrf)(m, n, NULL, la, NULL, ASKED, info));
  factor_qr(*m, *n, a, *la, tau);
  unreflect(true, *m, *n, a, *la, tau);
}

void ROUTINE(orgqr)(Int m, Int n, Int k, real *a, Int la, const real *tau, real *work, Int room, int *info) {
  QUERY(NAME(orgqr)(m, n, k, NULL, la, NULL, ASKED, info));
  real *v = new_part(BELOW, *m, *k, columns(a, *la));
  EACH_ENTRY(WHOLE, *m, *n) ENTRY(a, *la, i, j) = i == j;
  reflect_all(true, false, true, *m, *k, v, *m, tau, *n, a, *la);
  free(v);
}

void ROUTINE(ormqr)(Flag side, Flag trans, Int m, Int n, Int k, const real *a, Int la, const real *tau, real *c, Int lc,
                    real *work, Int room, int *info) {
  QUERY(NAME(ormqr)(side, trans, m, n, k, NULL, la, NULL, NULL, lc, ASKED, info, L2));
  reflect_all(IS_LEFT(side), IS_TURNED(trans), false, IS_LEFT(side) ? *m : *n, *k, a, *la, tau, IS_LEFT(side) ? *n : *m, c, *lc);
}

/* The LQ factors of a wide matrix are the QR factors of its transpose. */
void ROUTINE(gels)(Flag trans, Int height, Int width, Int k, real *a, Int la, real *b, Int lb, real *work, Int room, int *info) {
  QUERY(NAME(gels)(trans, height, width, k, NULL, la, NULL, lb, ASKED, info, L1));
  bool is_wide = *height < *width, is_overdetermined = is_wide == IS_TURNED(trans), is_zero = true;
  int m = most(*height, *width), n = least(*height, *width), singular = 0;
  for (long i = 0; i < (long)m * n && is_zero; i++) is_zero = ENTRY(a, *la, i % *height, i / *height) == 0;
  if (is_zero || !*k) {
    if (n && *k) __adcc_stop_if_active(a, "the solution of `gels` has no derivative where its matrix is 0");
    return fill(WHOLE, m, *k, 0, b, *lb);
  }
  real *f = new_part(WHOLE, m, n, turned_if(is_wide, a, *la)), *tau = new_matrix(n, 1);
  factor_qr(m, n, f, m, tau);
  for (int i = n; i > 0; i--) singular = ENTRY(f, m, i - 1, i - 1) == 0 ? i : singular;
  if (is_overdetermined) reflect_all(true, true, false, m, n, f, m, tau, *k, b, *lb);
  if (!singular) trsm(ON_LEFT | IS_ABOVE | (is_overdetermined ? 0 : TRANSPOSED), n, *k, f, m, b, *lb);
  if (!singular && !is_overdetermined) {
    fill(WHOLE, m - n, *k, 0, b + n, *lb);
    reflect_all(true, false, false, m, n, f, m, tau, *k, b, *lb);
  }
  unreflect(false, m, n, f, m, tau);
  assign(WHOLE, m, n, columns(f, m), turned_if(is_wide, a, *la));
  put(info, 0, singular);
  free(f), free(tau);
}
