// OpenBLAS can conjugate a matrix without turning it.
// flags: -lopenblas
#include "case.h"
#include <cblas.h>

static double f(const double *x) {
  double one[2] = {1, 0}, a[12], b[12], c[12] = {0}, y[6] = {0}, sum = 0;
  for (int i = 0; i < 12; i++) a[i] = 1 + x[i % 4] * (i + 1) / 7, b[i] = sin(x[(i + 1) % 4] + i);
  cblas_zgemv(CblasColMajor, CblasConjNoTrans, 3, 2, one, a, 3, b, 1, one, y, 1);
  cblas_zgemv(CblasRowMajor, CblasConjNoTrans, 3, 2, one, a, 2, b, 1, one, y, 1);
  cblas_zgemm(CblasColMajor, CblasConjNoTrans, CblasConjNoTrans, 3, 1, 2, one, a, 3, b, 2, one, c, 3);
  cblas_zgemm(CblasRowMajor, CblasConjNoTrans, CblasTrans, 3, 2, 2, one, a, 2, b, 2, one, c, 2);
  cblas_ztrmm(CblasColMajor, CblasLeft, CblasUpper, CblasConjNoTrans, CblasNonUnit, 2, 3, one, a, 2, c, 2);
  cblas_ztrsm(CblasColMajor, CblasLeft, CblasLower, CblasConjNoTrans, CblasNonUnit, 2, 3, one, b, 2, c, 2);
  for (int i = 0; i < 12; i++) sum += cos(i) * c[i] + sin(i) * y[i % 6];
  return sum;
}
CASE(4, AT(0.3, 0.4, 0.7, 1.1))
