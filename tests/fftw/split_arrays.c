// A plan that adcc cannot follow stops the program.
// flags: -lfftw3
// opt: -O2
// run-error: split_arrays\.c:\d+:\d+: error: this plan has no derivative
#include "case.h"
#include <fftw3.h>

static double parts[16];
static fftw_plan plan;

static double f(const double *x) {
  parts[0] = x[0];
  fftw_execute(plan);
  return parts[1];
}

int main(void) {
  plan = fftw_plan_guru_split_dft(1, &(fftw_iodim){4, 1, 1}, 0, NULL, parts, parts + 8, parts, parts + 8, FFTW_ESTIMATE);
  double x = 1, dx = 0;
  __ad_reverse(f, AD_WRT(&x, &dx));
}
