// With a factor of 0 the library does not look at the matrix, which may be singular, NaN or missing.
// flags: -lopenblas
// opt: -O0 -O2
#include "case.h"
#include <cblas.h>

static double solved(const double *x, const double *a, double alpha) {
  double b[2] = {x[0], x[1]};
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, 2, 1, alpha, a, 2, b, 2);
  return b[0] + b[1] + x[0] * x[0];
}
static double singular(const double *x) { return solved(x, (double[]){0, x[1], 0, 0}, 0) + solved(x, NULL, 0); }
static double spoilt(const double *x) { return solved(x, (double[]){x[0], NAN, 0, 1}, 0); }
static double curvature(const double *x) {
  double dx[2] = {0};
  return __ad_reverse(singular, AD_WRT(x, dx)), dx[0] + dx[1];
}

// An alpha that varies still needs the solution.
static double along_alpha(const double *x) { return solved(x, (double[]){2, 0, NAN, 4}, x[2]); }

static double discarded(const double *x) {
  double a = x[0] - 1, b = x[1];
  cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, 1, 1, 1, &a, 1, &b, 1);
  return isfinite(b) ? b : x[1];
}

static double products(const double *x) {
  double a[4] = {x[0], x[1], x[1], x[0]}, v[2] = {NAN, x[1]}, y[2] = {x[0], x[1]}, c[4] = {NAN, NAN, NAN, NAN};
  cblas_dsymv(CblasColMajor, CblasLower, 2, 0, a, 2, v, 1, 2, y, 1);
  cblas_dgemv(CblasColMajor, CblasTrans, 2, 2, 0, a, 2, v, 1, 2, y, 1);
  cblas_dger(CblasColMajor, 2, 2, 0, v, 1, y, 1, a, 2);
  cblas_daxpy(2, 0, v, 1, y, 1);
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, 2, 1, 0, v, 2, 3, a, 2);
  cblas_dsyrk(CblasColMajor, CblasLower, CblasNoTrans, 2, 1, 1, y, 2, 0, c, 2);
  return y[0] + a[1] + c[1];
}

REQUESTS(singular) REQUESTS(spoilt) REQUESTS(curvature) REQUESTS(along_alpha) REQUESTS(discarded) REQUESTS(products)

int main(void) {
  CHECK(singular, 2, AT(0.3, 0.4), GRADIENT(1.2, 0));
  CHECK(spoilt, 2, AT(0.3, 0.4), GRADIENT(0.6, 0));
  CHECK(curvature, 2, AT(0.3, 0.4), GRADIENT(4, 0));
  CHECK(along_alpha, 3, AT(0.3, 0.4, 0), GRADIENT(0.6, 0, 0.25));
  CHECK(discarded, 2, AT(1, 0.4), GRADIENT(0, 1));
  CHECK(products, 2, AT(0.3, 0.4), GRADIENT(4 + 16 * 0.4, 3 + 16 * 0.3));
  return failures != 0;
}
