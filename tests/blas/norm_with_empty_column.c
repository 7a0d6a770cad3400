// The Frobenius norm is smooth where a column is 0, and keeps its curvature there.
// flags: -llapack -lblas
#include "case.h"

double dlange_(const char *, const int *, const int *, const double *, const int *, double *, size_t);

static double norm(double x) {
  double a[4] = {3, 4, x, 0};
  int n = 2;
  return dlange_("F", &n, &n, a, &n, NULL, 1);
}

static double f(const double *x) { return __ad_forward(norm, AD_WRT(x[0], 1.0)); }
CASE(1, AT(0), GRADIENT(0.2))
