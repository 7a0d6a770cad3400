// Three reverse requests deep, in a loop. The innermost reaches a global by name and through a pointer, so each level
// finds its shadow by address, and no iteration may use an address that an earlier one did.
// opt: -O0 -O2 "-O1 --ad-memory=1M"
#include "case.h"

static double table[8];
static volatile int three = 3, four = 4;

static double reading(const double *a) { return 0.5 * sin(tanh(0.7 * a[2] + table[3])); }

static void inner(double *a, double *w, int n) {
  w[n] += reading(a);
  a[3] += reading(a);
}

static double middle(double *a, double *w, int n) {
  double at[4] = {w[0], w[2], w[1], a[3]}, da[4] = {a[2], a[2], w[0], a[1]};
  __ad_reverse(inner, AD_WRT(at, da), table, n);
  return sin(da[0] - da[1] * da[2] + 0.5 * da[3]);
}

static double f(const double *x) {
  double a[8];
  for (int i = 0; i < 8; i++) a[i] = x[i % 4], table[i] = 0.1 * i;
  for (int i = four - 1; i >= 0; i--) {
    double at[4] = {a[i], a[i], 0.28, 0.3}, da[4] = {a[i], x[1], x[2], a[i]};
    double value = __ad_reverse(middle, AD_WRT(at, da), a, three);
    a[2 * i] += sin(value + da[0] - da[1] * da[2] + 0.5 * da[3]);
  }
  return a[0] + a[2] + a[4] + a[6];
}

CASE(4, AT(0.3, 0.5, 0.7, 0.2))
