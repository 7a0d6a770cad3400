/* The plane rotations of BLAS. */
#pragma once
#include "matrices.h"

/* `h` is a 2 by 2 matrix by columns. */
HELPER void rotate(int n, real *x, int ix, real *y, int iy, const real h[4]) {
  EACH(i, 0, n) {
    real *p = &AT(vector(n, x, ix), i), *q = &AT(vector(n, y, iy), i), first = *p, second = *q;
    *p = h[0] * first + h[2] * second, *q = h[1] * first + h[3] * second;
  }
}

void ROUTINE(rot)(Int n, real *x, Int ix, real *y, Int iy, Number c, Number s) {
  rotate(length(n), x, VALUE(ix), y, VALUE(iy), (real[]){NUMBER_OF(c), -NUMBER_OF(s), NUMBER_OF(s), NUMBER_OF(c)});
}

/* The first parameter says which entries of the matrix are stored. */
enum { IDENTITY = -2, ALL_STORED, UNIT_ON_DIAGONAL, UNIT_OFF_DIAGONAL };

void ROUTINE(rotm)(Int n, real *x, Int ix, real *y, Int iy, const real *p) {
  int form = p[0];
  real h[] = {form == UNIT_ON_DIAGONAL ? 1 : p[1], form == UNIT_OFF_DIAGONAL ? -1 : p[2], form == UNIT_OFF_DIAGONAL ? 1 : p[3],
              form == UNIT_ON_DIAGONAL ? 1 : p[4]};
  if (form != IDENTITY) rotate(length(n), x, VALUE(ix), y, VALUE(iy), h);
}

void ROUTINE(rotg)(real *a, real *b, real *c, real *s) {
  bool is_flat = MATH(fabs)(*a) > MATH(fabs)(*b);
  real r = MATH(hypot)(*a, *b) * ((is_flat ? *a : *b) < 0 ? -1 : 1);
  if (r == 0) {
    __adcc_tie_jumps(*a + (real)0.71 * *b, "`rotg` has no smooth rotation for the vector 0");
    *c = 1, *s = 0;
    return;
  }
  *c = *a / r, *s = *b / r, *a = r;
  /* The packed form of the rotation jumps where the cosine is 0, so it gets an infinite slope there. */
  *b = is_flat ? *s : *c != 0 ? 1 / *c : 1 + MATH(sqrt)(*c);
}

void ROUTINE(rotmg)(real *d1, real *d2, real *x, Number y, real *p) {
  real p1 = *d1 * *x, p2 = *d2 * NUMBER_OF(y), q1 = p1 * *x, q2 = p2 * NUMBER_OF(y), h[4] = {0}, u = 1;
  if (*d1 >= 0 && p2 == 0) {
    __adcc_tie_jumps(p2, "`rotmg` stores no rotation where the second component is 0");
    p[0] = IDENTITY;
    return;
  }
  int form = MATH(fabs)(q1) > MATH(fabs)(q2) ? UNIT_ON_DIAGONAL : UNIT_OFF_DIAGONAL;
  if (*d1 < 0 || (form == UNIT_OFF_DIAGONAL && q2 < 0)) {
    form = ALL_STORED, *d1 = *d2 = *x = 0;
  } else if (form == UNIT_ON_DIAGONAL) {
    h[0] = h[3] = 1, h[1] = -NUMBER_OF(y) / *x, h[2] = p2 / p1, u -= h[1] * h[2], *x *= u;
  } else {
    h[0] = p1 / p2, h[1] = -1, h[2] = 1, h[3] = *x / NUMBER_OF(y), u += h[0] * h[3], *x = NUMBER_OF(y) * u;
    exchange(d1, d2);
  }
  *d1 /= u, *d2 /= u;
  /* Powers of 4096 keep both weights in range. */
  EACH(row, 0, 2)
    for (real *d = row ? d2 : d1, size; size = MATH(fabs)(*d), __builtin_isnormal(size) && (size <= 0x1p-24 || size >= 0x1p24);) {
      real factor = size < 1 ? 0x1p-12 : 0x1p12;
      form = ALL_STORED, *d /= factor * factor, h[row] *= factor, h[row + 2] *= factor, *x *= row ? 1 : factor;
    }
  if (form != UNIT_ON_DIAGONAL) p[1] = h[0], p[4] = h[3];
  if (form != UNIT_OFF_DIAGONAL) p[2] = h[1], p[3] = h[2];
  p[0] = form;
}
