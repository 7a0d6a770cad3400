// error: `advance` is inactive and has no body here
// error: `clear` is inactive and has no body here
// A parameter is only read if it is const at every level.
#include "case.h"

void advance(const double **cursor);
void clear(double *const *rows);
AD_INACTIVE(advance);
AD_INACTIVE(clear);

static double f(const double *x) {
  const double *cursor = x;
  double own = x[0], *row = &own;
  advance(&cursor);
  clear(&row);
  return *cursor * own;
}
CASE(2, AT(1, 2))
