/* LAPACK's copies and norms. */
#pragma once
#include "lapack.h"

HELPER int named_part(Flag uplo) { return IS(uplo, 'u', ) || IS(uplo, 'l', ) ? triangle(IS_UPPER(uplo)) : WHOLE; }

void ROUTINE(lacpy)(Flag uplo, Int m, Int n, const real *a, Int la, real *b, Int lb) {
  assign(named_part(uplo), *m, *n, columns(a, *la), columns(b, *lb));
}

void ROUTINE(laset)(Flag uplo, Int m, Int n, const real *elsewhere, const real *on_diagonal, real *a, Int la) {
  real diagonal = *on_diagonal;
  fill(named_part(uplo), *m, *n, *elsewhere, a, *la);
  fill(DIAGONAL, *m, *n, diagonal, a, *la);
}

/* Each norm is the largest of some sums, or their length: of rows, of columns, or of single entries. */
real ROUTINE(lange)(Flag norm, Int m, Int n, const real *a, Int la, real *work) {
  bool by_rows = IS(norm, 'i', ), is_length = IS(norm, 'f', ) || IS(norm, 'e', );
  int count = by_rows ? *m : *n;
  real *sums = new_matrix(count, 1), result = 0;
  if (is_length) EACH(j, 0, count) sums[j] = nrm2(*m, &ENTRY(a, *la, 0, j), 1);
  else EACH_ENTRY(WHOLE, *m, *n) {
    real size = MATH(fabs)(ENTRY(a, *la, i, j)), *sum = &sums[by_rows ? i : j];
    *sum = !IS(norm, 'm', ) ? *sum + size : size > *sum || size != size ? size : *sum;
  }
  if (is_length) result = nrm2(count, sums, 1);
  else EACH(i, 0, count) result = sums[i] > result || sums[i] != sums[i] ? sums[i] : result;
  free(sums);
  return result;
}
