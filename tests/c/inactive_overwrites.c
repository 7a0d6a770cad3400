// An inactive function overwrites active memory and a global with what become constants, and allocates memory too.
#include "case.h"

static double scale;

static void normalise(double *v) { scale = v[0] * v[1], v[0] = v[0] / v[1]; }
AD_INACTIVE(normalise);
static double *buffer(double first) {
  double *block = malloc(2 * sizeof *block);
  return block[0] = first, block;
}
AD_INACTIVE(buffer);

static double f(const double *x) {
  double v[2] = {x[0] * x[0], x[1]}, before = v[0] * v[1];
  scale = x[0];
  normalise(v);
  double *b = buffer(x[0]);
  b[1] = b[0] * x[1];
  double result = before + v[0] * v[1] + scale * x[0] + b[1];
  free(b);
  return result;
}
CASE(2, AT(2, 4), GRADIENT(16 + 16, 4 + 1 + 2))
