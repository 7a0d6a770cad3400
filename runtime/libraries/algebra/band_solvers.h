/* Tridiagonal and banded matrices. */
#pragma once
#include "blas_loops.h"
#include "lapack.h"

/* Elimination with pivoting, which leaves the second diagonal of U in `below`. */
void ROUTINE(gtsv)(Int order, Int k, real *below, real *d, real *above, real *b, Int lb, int *info) {
  int n = *order;
  if (n < 0 || *k < 0 || *lb < at_least_1(n)) return NAME(gtsv)(order, k, NULL, NULL, NULL, NULL, lb, info);
  struct view x = columns(b, *lb);
  EACH(i, 0, n - 1) {
    real factor, next = d[i + 1];
    if (MATH(fabs)(d[i]) >= MATH(fabs)(below[i])) {
      if (d[i] == 0) return put(info, 0, i + 1);
      factor = below[i] / d[i], d[i + 1] = next - factor * above[i];
      if (i < n - 2) below[i] = 0;
    } else {
      factor = d[i] / below[i], d[i] = below[i], d[i + 1] = above[i] - factor * next, above[i] = next;
      if (i < n - 2) below[i] = above[i + 1], above[i + 1] *= -factor;
      EACH(j, 0, *k) exchange(at(x, i, j), at(x, i + 1, j));
    }
    EACH(j, 0, *k) *at(x, i + 1, j) -= factor * *at(x, i, j);
  }
  if (n && d[n - 1] == 0) return put(info, 0, n);
  EACH(j, 0, n ? *k : 0) {
    real next = *at(x, n - 1, j) /= d[n - 1], after = 0;
    for (long i = n - 2; i >= 0; i--) {
      real own = (*at(x, i, j) - above[i] * next - below[i] * after) / d[i];
      after = next, next = *at(x, i, j) = own;
    }
  }
  put(info, 0, 0);
}

void ROUTINE(ptsv)(Int order, Int k, real *d, real *e, real *b, Int lb, int *info) {
  int n = *order;
  if (n < 0 || *k < 0 || *lb < at_least_1(n)) return NAME(ptsv)(order, k, NULL, NULL, NULL, lb, info);
  EACH(i, 0, n) {
    if (d[i] <= 0) return put(info, 0, i + 1);
    if (i == n - 1) break;
    real entry = e[i];
    e[i] = entry / d[i], d[i + 1] -= e[i] * entry;
  }
  EACH(j, 0, n ? *k : 0) {
    real *x = &ENTRY(b, *lb, 0, j), last = x[0];
    EACH(i, 1, n) last = x[i] -= last * e[i - 1];
    last = x[n - 1] /= d[n - 1];
    for (long i = n - 2; i >= 0; i--) last = x[i] = x[i] / d[i] - last * e[i];
  }
  put(info, 0, 0);
}

/* A band has room above for what the exchanges fill in. Each column of L stays as its own step used it. */
#define BAND(a, i, j) ENTRY(a, la, below + above + (i) - (j), j)
#define EACH_BELOW(i, j) EACH(i, j + 1, least(m, j + below + 1))
#define EACH_FILLED(j) EACH(i, most(0, j - below - above), least(m, j - above))
#define RIGHT_END(j) least(n, j + below + above + 1)
#define GBTRF int m, int n, int below, int above, INOUT(a), int la, int *pivots, int *info

static void gbtrf(int m, int n, int below, int above, real *a, int la, int *pivots, int *info) {
  *info = STATUS(NAME(gbtrf)(INT(m), INT(n), INT(below), INT(above), a, INT(la), pivots, INFO));
}

static void gbtrs(bool turned, int n, int below, int above, int k, const real *a, int la, const int *pivots, real *b, int lb) {
  STATUS(NAME(gbtrs)(TURNED(turned), INT(n), INT(below), INT(above), INT(k), a, INT(la), pivots, b, INT(lb), INFO, L1));
}

static void gbsv(int n, int below, int above, int k, real *a, int la, int *pivots, real *b, int lb, int *info) {
  *info = STATUS(NAME(gbsv)(INT(n), INT(below), INT(above), INT(k), a, INT(la), pivots, b, INT(lb), INFO));
}

HELPER void spoil_band(bool are_seeds, GBTRF) {
  EACH(j, 0, *info > 0 ? n : 0) {
    int first = most(0, j - below - above);
    spoil(are_seeds, WHOLE, least(m, j + below + 1) - first, 1, &BAND(da, first, j), la);
  }
}

static void push_band(GBTRF) {
  if (*info) return spoil_band(false, m, n, below, above, a, da, la, pivots, info);
  EACH(j, 0, n) EACH_FILLED(j) BAND(da, i, j) = 0;
  EACH(j, 0, least(m, n)) {
    long pivot = get(pivots, j) - 1;
    EACH(c, j, RIGHT_END(j)) exchange(&BAND(da, j, c), &BAND(da, pivot, c));
    EACH_BELOW(i, j) BAND(da, i, j) = (BAND(da, i, j) - BAND(a, i, j) * BAND(da, j, j)) / BAND(a, j, j);
    EACH(c, j + 1, RIGHT_END(j)) EACH_BELOW(i, j)
      BAND(da, i, c) -= BAND(da, i, j) * BAND(a, j, c) + BAND(a, i, j) * BAND(da, j, c);
  }
}

static void gbtrf_forward(GBTRF) {
  gbtrf(m, n, below, above, a, la, pivots, info);
  push_band(m, n, below, above, a, da, la, pivots, info);
}

static void gbtrf_reverse(GBTRF) {
  if (*info) return spoil_band(true, m, n, below, above, a, da, la, pivots, info);
  if (shortcut_for_zeros(WHOLE, 2 * below + above + 1, n, da, la)) return;
  for (long j = least(m, n) - 1; j >= 0; j--) {
    EACH(c, j + 1, RIGHT_END(j)) EACH_BELOW(i, j) {
      BAND(da, i, j) -= BAND(da, i, c) * BAND(a, j, c);
      BAND(da, j, c) -= BAND(da, i, c) * BAND(a, i, j);
    }
    EACH_BELOW(i, j) BAND(da, i, j) /= BAND(a, j, j), BAND(da, j, j) -= BAND(da, i, j) * BAND(a, i, j);
    long pivot = get(pivots, j) - 1;
    EACH(c, j, RIGHT_END(j)) exchange(&BAND(da, j, c), &BAND(da, pivot, c));
  }
  EACH(j, 0, n) EACH_FILLED(j) BAND(da, i, j) = 0;
}

void ROUTINE(gbtrf)(Int m, Int n, Int below, Int above, real *a, Int la, int *pivots, int *info) {
  APPLY(gbtrf, *m, *n, *below, *above, RESULT(a, span(2 * *below + *above + 1, *n, *la)), *la, PIVOTS(pivots, least(*m, *n)));
}

void ROUTINE(gbtrs)(Flag trans, Int order, Int lower, Int upper, Int k, const real *a, Int leading, const int *pivots, real *b,
                    Int lb, int *info) {
  int m = *order, below = *lower, above = *upper, la = *leading;
  struct stored u = half(BANDED, true, m, below + above, a, la);
  EACH(column, 0, *k) {
    real *x = &ENTRY(b, *lb, 0, column);
    EACH(j, 0, IS_TURNED(trans) ? 0 : m) {
      exchange(&x[j], &x[get(pivots, j) - 1]);
      EACH_BELOW(i, j) x[i] -= BAND(a, i, j) * x[j];
    }
    substitute(true, u, IS_TURNED(trans), false, x, 1);
    for (long j = IS_TURNED(trans) ? m - 1 : -1; j >= 0; j--) {
      EACH_BELOW(i, j) x[j] -= BAND(a, i, j) * x[i];
      exchange(&x[j], &x[get(pivots, j) - 1]);
    }
  }
  put(info, 0, 0);
}

#define GBSV int n, int below, int above, int k, INOUT(a), int la, int *pivots, INOUT(x), int lx, int *info
#define EACH_GIVEN EACH(c, 0, k) EACH(j, 0, n) EACH(i, most(0, j - above), least(n, j + below + 1))

static void gbsv_forward(GBSV) {
  gbsv(n, below, above, k, a, la, pivots, x, lx, info);
  if (!*info) {
    EACH_GIVEN ENTRY(dx, lx, i, c) -= BAND(da, i, j) * ENTRY(x, lx, j, c);
    gbtrs(false, n, below, above, k, a, la, pivots, dx, lx);
  }
  push_band(n, n, below, above, a, da, la, pivots, info);
}

static void gbsv_reverse(GBSV) {
  gbtrf_reverse(n, n, below, above, a, da, la, pivots, info);
  if (*info) return;
  gbtrs(true, n, below, above, k, a, la, pivots, dx, lx);
  EACH_GIVEN BAND(da, i, j) -= ENTRY(dx, lx, i, c) * ENTRY(x, lx, j, c);
}

void ROUTINE(gbsv)(Int n, Int below, Int above, Int k, real *a, Int la, int *pivots, real *b, Int lb, int *info) {
  APPLY(gbsv, *n, *below, *above, *k, RESULT(a, span(2 * *below + *above + 1, *n, *la)), *la, PIVOTS(pivots, *n),
        RESULT(b, span(*n, *k, *lb)), *lb);
}
