// Each complex function, in all four quadrants, since a formula can have the wrong sign in just one.
#include "case.h"
#include <complex.h>

#define EACH(X)                                                                                             \
  X(cexp) X(clog) X(csqrt) X(csin) X(ccos) X(ctan) X(casin) X(cacos) X(catan) X(csinh) X(ccosh) X(ctanh) \
  X(casinh) X(cacosh) X(catanh) X(cproj) X(conj) X(cabs) X(carg) X(power) X(clog10)
#define power(z) cpow(z, z * z + 0.5)
#define DEFINE(name)                                \
  static double of_##name(const double *x) {        \
    double complex w = name(x[0] + x[1] * I   );     \
    return creal(w) + 0.375 * cimag(w);             \
  }                                                 \
  REQUESTS(of_##name)
EACH(DEFINE)

int main(void) {
  const double points[][2] = {{0.6, 0.4}, {-1.3, 0.5}, {-0.4, -1.2}, {1.5, -0.7}};
#define RUN(name) CHECK(of_##name, 2, AT(points[i][0], points[i][1]));
  for (int i = 0; i < 4; i++) { EACH(RUN) }
  return failures != 0;
}
