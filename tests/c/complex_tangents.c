// ctanh and ctan are smooth where the real tangent of one part has its pole.
#include "case.h"
#include <complex.h>

static double f(const double *x) {
  double complex sum = ctanh(__builtin_complex(x[0], x[1])) + 3 * ctan(__builtin_complex(x[2], x[3]));
  return creal(sum) + 2 * cimag(sum);
}
CASE(4, AT(1, M_PI / 2, M_PI / 2, 0.8))
