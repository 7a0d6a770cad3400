/* Extents of BLAS's arrays, and sums over the triangles of matrices, a column at a time. */
#pragma once
#include "blas.h"

HELPER int at_least_1(int n) { return n > 1 ? n : 1; }

/* The elements from the first of an array to its last. */
HELPER long span(int m, int n, int leading) { return m > 0 && n > 0 ? m + (n - 1L) * leading : 0; }
HELPER long reach(int n, int increment) { return span(1, n, abs(increment)); }

/* Marks an input that the rule skips if it is constant. One that a factor of 0 leaves unread may be null. */
#define INPUT(p, count) AD_IN_OPTIONAL(p, (p) ? count : 0)
#define SCALAR(x) AD_IN_OPTIONAL(&(real){VALUE(x)}, 1)
/* Marks an array that is updated in place, and that the reverse rule sees as it is afterwards. */
#define RESULT(p, count) __AD_ARRAY(__AD_READS | __AD_WRITES | __AD_AFTER, p, count)

struct view { real *start; int down, across; };
HELPER struct view columns(const real *a, int leading) { return (struct view){(real *)a, 1, leading}; }
HELPER struct view rows(const real *a, int leading) { return (struct view){(real *)a, leading, 1}; }
HELPER struct view turned_if(bool is_turned, const real *a, int leading) {
  return (struct view){(real *)a, is_turned ? leading : 1, is_turned ? 1 : leading};
}
HELPER real *at(struct view a, long row, long column) { return a.start + row * a.down + column * a.across; }

enum { ABOVE = 1, DIAGONAL = 2, BELOW = 4, WHOLE = 7 };
HELPER int triangle(bool upper) { return DIAGONAL | (upper ? ABOVE : BELOW); }

/* Visits `count` rows from `first` in each column j. A part with both ABOVE and BELOW is WHOLE. */
#define EACH_COLUMN(part, m, n)                                                   \
  for (int j = 0, first, count; j < (n); j++)                                     \
    if (first = (part) & ABOVE ? 0 : j + !((part) & DIAGONAL),                    \
        count = ((part) & BELOW ? (m) : j + !!((part) & DIAGONAL)) - first, count > 0)

HELPER void add(int part, int m, int n, const real *alpha, struct view from, struct view to) {
  EACH_COLUMN(part, m, n) axpy(count, alpha, at(from, first, j), from.down, at(to, first, j), to.down);
}

HELPER void assign(int part, int n, struct view from, struct view to) {
  EACH_COLUMN(part, n, n) copy(count, at(from, first, j), from.down, at(to, first, j), to.down);
}

HELPER real inner(int part, int m, int n, struct view a, struct view b) {
  real sum = 0;
  EACH_COLUMN(part, m, n) sum += dot(count, at(a, first, j), a.down, at(b, first, j), b.down);
  return sum;
}

HELPER real *new_matrix(int m, int n) { return zeroed((long)m * n, sizeof(real)); }

/* A dense n by n copy of a part, with zeros elsewhere. */
HELPER real *new_part(int part, int n, struct view a) {
  real *dense = new_matrix(n, n);
  assign(part, n, a, columns(dense, n));
  return dense;
}

/* Unlike scal, this does not read what a factor of 0 replaces. */
HELPER void rescale(int m, int n, const real *beta, real *c, int lc) {
  if (m > 0 && n > 0) gemm(false, false, m, n, 0, &one, &zero, m, &zero, 1, beta, c, lc);
}

/* By its name, an outer request takes this to be false: a seed of 0 may still have a derivative. */
static bool shortcut_for_zeros(int m, int n, const real *d, int leading) {
  for (int j = 0; j < n; j++, d += leading)
    if (d[0] || memcmp(d, d + 1, (m - 1) * sizeof *d)) return false;
  return true;
}
