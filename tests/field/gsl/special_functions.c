// Special functions by each real argument, at three points that fall in different ranges of most of them. No point is
// a round number, where GSL takes shortcuts: sweep.c tries those.
#include "job.h"
#include "special_functions.h"

#define COUNT(...) +1
#define CALL(name, ...) *y++ = gsl_sf_##name(__VA_ARGS__);

enum { POINTS = 3, ARGUMENTS = 4 };
const int inputs = POINTS * ARGUMENTS, outputs = POINTS * (FUNCTIONS(COUNT));

void start(double *x) {
  static const double points[POINTS][ARGUMENTS] = {
      {0.437, 0.173, 0.713, 1.291}, {2.683, 0.561, 1.871, 3.347}, {9.319, 0.887, 3.233, 2.419}};
  for (int j = 0; j < inputs; j++) x[j] = points[j / ARGUMENTS][j % ARGUMENTS];
}

void evaluate(const double *x, double *y) {
  for (int point = 0; point < POINTS; point++, x += ARGUMENTS) {
    double s = x[0], u = x[1], a = x[2], b = x[3];
    FUNCTIONS(CALL)
  }
}
