/* Extents of the library's arrays, and work on the triangles of matrices. */
#pragma once
#include "spelling.h"

#define EACH(i, from, to) for (long i = from; i < (to); i++)

HELPER int at_least_1(int n) { return n > 1 ? n : 1; }
HELPER int least(int m, int n) { return m < n ? m : n; }
HELPER int most(int m, int n) { return m > n ? m : n; }

/* The elements from the first of an array to its last. */
HELPER long span(int m, int n, int leading) { return m > 0 && n > 0 ? m + (n - 1L) * leading : 0; }
HELPER long reach(int n, int increment) { return span(1, n, abs(increment)); }

/* Marks an input that the rule skips if it is constant. One that a factor of 0 leaves unread may be null. */
#define INPUT(p, count) AD_IN_OPTIONAL(p, (p) ? count : 0)
#define SCALAR(x) AD_IN_OPTIONAL(&(number){NUMBER_OF(x)}, 1)
/* Marks an array that is updated in place, and that the reverse rule sees as it is afterwards. */
#define RESULT(p, count) __AD_ARRAY(__AD_READS | __AD_WRITES | __AD_AFTER, p, count)

struct view { number *start; long down, across; };
HELPER struct view columns(const number *a, int leading) { return (struct view){(number *)a, 1, leading}; }
HELPER struct view rows(const number *a, int leading) { return (struct view){(number *)a, leading, 1}; }
HELPER struct view turned_if(bool is_turned, const number *a, int leading) {
  return (struct view){(number *)a, is_turned ? leading : 1, is_turned ? 1 : leading};
}
HELPER number *at(struct view a, long row, long column) { return a.start + row * a.down + column * a.across; }
#define ENTRY(a, leading, i, j) (a)[(i) + (long)(j) * (leading)]

enum { ABOVE = 1, DIAGONAL = 2, BELOW = 4, WHOLE = 7 };
HELPER int triangle(bool upper) { return DIAGONAL | (upper ? ABOVE : BELOW); }
HELPER int part_of(int how) { return (how & IS_ABOVE ? ABOVE : BELOW) | (how & UNIT_DIAGONAL ? 0 : DIAGONAL); }

/* The rows of a part in column j. A part with both ABOVE and BELOW is WHOLE. */
HELPER int top(int part, int j) { return part & ABOVE ? 0 : j + !(part & DIAGONAL); }
HELPER int bottom(int part, int m, int j) { return part & BELOW ? m : least(m, j + !!(part & DIAGONAL)); }

#define EACH_ENTRY(part, m, n) EACH(j, 0, n) EACH(i, top(part, j), bottom(part, m, j))
/* Visits `count` rows from `first` in each column j. */
#define EACH_COLUMN(part, m, n) \
  for (int j = 0, first, count; j < (n); j++) if (first = top(part, j), count = bottom(part, m, j) - first, count > 0)

/* With an alpha of 0 this does not read `from`. */
HELPER void add(int part, int m, int n, const number *alpha, struct view from, struct view to) {
  EACH_COLUMN(part, m, n) axpy(count, alpha, at(from, first, j), from.down, at(to, first, j), to.down);
}

HELPER void assign(int part, int m, int n, struct view from, struct view to) {
  EACH_ENTRY(part, m, n) *at(to, i, j) = *at(from, i, j);
}

HELPER void fill(int part, int m, int n, number value, number *a, int la) {
  EACH_ENTRY(part, m, n) ENTRY(a, la, i, j) = value;
}

HELPER void conjugate(int m, int n, number *a, int la) {
  EACH_ENTRY(WHOLE, m, n) ENTRY(a, la, i, j) = CONJUGATE(ENTRY(a, la, i, j));
}

HELPER void exchange(number *a, number *b) {
  number moved = *a;
  *a = *b, *b = moved;
}

HELPER number inner(int part, int m, int n, struct view a, struct view b) {
  number sum = 0;
  EACH_COLUMN(part, m, n) sum += dot(count, at(a, first, j), a.down, at(b, first, j), b.down);
  return sum;
}

HELPER number *new_matrix(int m, int n) { return zeroed(m > 0 && n > 0 ? (long)m * n : 0, sizeof(number)); }

/* A dense copy of a part, with zeros elsewhere. */
HELPER number *new_part(int part, int m, int n, struct view a) {
  number *dense = new_matrix(m, n);
  assign(part, m, n, a, columns(dense, m));
  return dense;
}

/* The same, for the triangle that `how` names, with its ones. */
HELPER number *new_triangle(int how, int m, int n, struct view a) {
  number *dense = new_part(part_of(how), m, n, a);
  if (how & UNIT_DIAGONAL) fill(DIAGONAL, m, n, 1, dense, m);
  return dense;
}

/* The whole of a symmetric or Hermitian matrix. */
HELPER number *new_symmetric(bool upper, int n, const number *a, int la) {
  number *dense = new_part(triangle(upper), n, n, columns(a, la));
  EACH_ENTRY(upper ? ABOVE : BELOW, n, n) ENTRY(dense, n, j, i) = CONJUGATE(ENTRY(dense, n, i, j));
  if (COMPLEX) EACH(i, 0, n) ENTRY(dense, n, i, i) = __real__ ENTRY(dense, n, i, i);
  return dense;
}

/* Unlike scal, this does not read what a factor of 0 replaces. */
HELPER void rescale(int m, int n, const number *beta, number *c, int lc) {
  if (m > 0 && n > 0) gemm(false, false, m, n, 0, &one, &zero, m, &zero, 1, beta, c, lc);
}

/* Work on a triangle goes by panels of this many columns, so that little of the other one is computed. */
enum { PANEL = 64 };

/* Adds a part of a product to c, which is n by n. */
HELPER void add_product(int part, bool a_turned, bool b_turned, int n, int k, const number *alpha, const number *a, int la,
                        const number *b, int lb, number *c, int lc) {
  if (k == 1 && !a_turned && b_turned) {
    EACH_COLUMN(part, n, n) axpy(count, &(number){*alpha * CONJUGATE(b[j])}, a + first, 1, &ENTRY(c, lc, first, j), 1);
    return;
  }
  number *corner = new_matrix(least(n, PANEL), least(n, PANEL));
  for (int j = 0; j < n && k > 0; j += PANEL) {
    int width = least(PANEL, n - j), first = part & ABOVE ? 0 : j + width, count = part & ABOVE ? j : n - first;
    const number *panel = at(turned_if(b_turned, b, lb), 0, j);
    struct view left = turned_if(a_turned, a, la);
    if (count) gemm(a_turned, b_turned, count, width, k, alpha, at(left, first, 0), la, panel, lb, &one, &ENTRY(c, lc, first, j), lc);
    gemm(a_turned, b_turned, width, width, k, alpha, at(left, j, 0), la, panel, lb, &zero, corner, width);
    number *diagonal = &ENTRY(c, lc, j, j);
    EACH_ENTRY(part, width, width) ENTRY(diagonal, lc, i, j) += ENTRY(corner, width, i, j);
  }
  free(corner);
}

/* trmm, or with `solves` trsm, on a dense b that is 0 outside a triangle, where only that triangle of the result is wanted. */
HELPER void in_triangle(bool solves, bool upper, int how, int n, const number *a, int la, number *b) {
  for (int j = 0; j < n; j += PANEL) {
    bool is_leading = upper == !!(how & ON_LEFT);
    int width = least(PANEL, n - j), first = is_leading ? 0 : j, count = is_leading ? j + width : n - j;
    int height = how & ON_LEFT ? count : width, breadth = how & ON_LEFT ? width : count;
    number *panel = how & ON_LEFT ? &ENTRY(b, n, first, j) : &ENTRY(b, n, j, first);
    if (solves) trsm(how, height, breadth, &ENTRY(a, la, first, first), la, panel, n);
    else trmm(how, height, breadth, &ENTRY(a, la, first, first), la, panel, n);
  }
}
#define trmm_in_triangle(...) in_triangle(false, __VA_ARGS__)
#define trsm_in_triangle(...) in_triangle(true, __VA_ARGS__)

/* By its name, an outer request takes this to be false: a seed of 0 may still have a derivative. */
static bool shortcut_for_zeros(int part, int m, int n, const number *d, int leading) {
  EACH_COLUMN(part, m, n) {
    const number *column = &ENTRY(d, leading, first, j);
    if (column[0] || memcmp(column, column + 1, (count - 1) * sizeof *d)) return false;
  }
  return true;
}
