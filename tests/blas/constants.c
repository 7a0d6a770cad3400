// Operands that are constant have no shadow, work arrays are not marked, and a seed of 0 may still vary.
// flags: -lopenblas
// opt: -O2
#include "../case.h"
#include <cblas.h>

void dgesv_(const int *n, const int *k, double *a, const int *la, int *pivots, double *b, const int *lb, int *info);
void dpotrf_(const char *uplo, const int *n, double *a, const int *la, int *info, size_t);

static const double data[] = {1, 2, 3, 4, 5, 7};
static double *work;

// Only a product overwrites the NaN, which a factor of 0 must not read.
static double least_squares(const double *x) {
  for (int i = 0; i < 3; i++) work[i] = NAN;
  cblas_dgemv(CblasRowMajor, CblasNoTrans, 3, 2, 1, data, 2, x, 1, 0, work, 1);
  cblas_daxpy(3, -1, data, 2, work, 1);
  return cblas_dnrm2(3, work, 1) * work[cblas_idamax(3, work, 1)];
}

static double despite_failure(const double *x) {
  double a[] = {x[0], 5, 5, x[1]};
  int n = 2, info;
  dpotrf_("L", &n, a, &n, &info, 1);
  return info ? x[0] * x[1] : a[3];
}

// At x = 2 the factor's seed is 0, and its derivative is not.
static double squared_residual(double x) {
  double a = x, b = 1;
  int n = 1, pivot, info;
  dgesv_(&n, &n, &a, &n, &pivot, &b, &n, &info);
  return (a - 2) * (a - 2) + b;
}

static double gradient(double x) {
  double dx = 0;
  __ad_reverse(squared_residual, AD_WRT(x, &dx));
  return dx;
}

REQUESTS(least_squares)
REQUESTS(despite_failure)

int main(void) {
  work = malloc(3 * sizeof *work);
  CHECK(least_squares, 2, AT(0.3, 0.8));
  CHECK(despite_failure, 2, AT(1, 2));
  EXPECT(__ad_forward(gradient, AD_WRT(2.0, 1.0)), 2 + 2 / 8.0);
  free(work);
  return failures != 0;
}
