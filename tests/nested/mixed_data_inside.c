// The inner function sorts, copies mixed structs, and uses complex numbers and variable arguments.
#include "case.h"
#include <complex.h>
#include <stdarg.h>

struct entry { int rank; double value; const double *factor; };

static int by_value(const void *a, const void *b) {
  return ((const struct entry *)a)->value < ((const struct entry *)b)->value ? -1 : 1;
}

static double scaled(double factor, ...) {
  va_list rest;
  va_start(rest, factor);
  factor *= *va_arg(rest, const double *);
  factor *= va_arg(rest, double);
  return va_end(rest), factor;
}

static double inner(const double *p) {
  struct entry entries[3];
  for (int i = 0; i < 3; i++) entries[i] = (struct entry){i + 1, p[i] * p[0], p + i};
  qsort(entries, 3, sizeof *entries, by_value);
  double complex z = csqrt(entries[0].value + entries[2].value * I) / (p[2] + I);
  return scaled(creal(z), entries[1].factor, entries[1].value) * entries[0].rank;
}

static double f(const double *x) {
  double g[3] = {0}, v[3] = {x[1], 1, 2};
  __ad_reverse(inner, AD_WRT(x, g));
  return g[0] * g[1] + g[2] + __ad_forward(inner, AD_WRT(x, v));
}
CASE(3, AT(0.7, -1.3, 0.4))
