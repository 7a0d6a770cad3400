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

/* Each norm but Frobenius's is the largest of some sums: of rows, of columns, or of single entries. */
real ROUTINE(lange)(Flag norm, Int m, Int n, const real *a, Int la, real *work) {
  if (IS(norm, 'f', ) || IS(norm, 'e', )) {
    real *all = new_part(WHOLE, *m, *n, columns(a, *la)), length = nrm2(*m * *n, all, 1);
    return free(all), length;
  }
  bool by_rows = IS(norm, 'i', );
  int count = by_rows ? *m : *n;
  real *sums = new_matrix(count, 1), result = 0;
  EACH_ENTRY(WHOLE, *m, *n) {
    real size = MATH(fabs)(ENTRY(a, *la, i, j)), *sum = &sums[by_rows ? i : j];
    *sum = !IS(norm, 'm', ) ? *sum + size : size > *sum || size != size ? size : *sum;
  }
  EACH(i, 0, count) result = sums[i] > result || sums[i] != sums[i] ? sums[i] : result;
  free(sums);
  return result;
}
