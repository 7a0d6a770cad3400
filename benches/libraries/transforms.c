/* Times value and gradient through one transform of 2^20 points, over the transform alone. The plans are measured, in both
 * directions as a spectral code has them. */
#include "timing.h"

#include <fftw3.h>

enum { N = 1 << 20 };
static fftw_plan of_complex, to_half, from_half, of_cosines;

static void c2c(double *x, double *y, double *work) { fftw_execute_dft(of_complex, (fftw_complex *)x, (fftw_complex *)y); }
static void r2c(double *x, double *y, double *work) { fftw_execute_dft_r2c(to_half, x, (fftw_complex *)y); }
static void c2r(double *x, double *y, double *work) { fftw_execute_dft_c2r(from_half, (fftw_complex *)x, y); }
static void dct(double *x, double *y, double *work) { fftw_execute_r2r(of_cosines, x, y); }
REQUESTS(c2c) REQUESTS(r2c) REQUESTS(c2r) REQUESTS(dct)

int main(void) {
  double *x = fftw_alloc_real(2 * N), *y = fftw_alloc_real(2 * N);
  of_complex = fftw_plan_dft_1d(N, (fftw_complex *)x, (fftw_complex *)y, FFTW_FORWARD, FFTW_MEASURE);
  to_half = fftw_plan_dft_r2c_1d(N, x, (fftw_complex *)y, FFTW_MEASURE);
  from_half = fftw_plan_dft_c2r_1d(N, (fftw_complex *)x, y, FFTW_MEASURE);
  of_cosines = fftw_plan_r2r_1d(N, x, y, FFTW_REDFT10, FFTW_MEASURE);
  fftw_plan_r2r_1d(N, x, y, FFTW_REDFT01, FFTW_MEASURE);
  for (int i = 0; i < 2 * N; i++) x[i] = drand48() - 0.5;
  return measure("c2c", FUNCTIONS(c2c), x, 2 * N, 2 * N, NULL) | measure("r2c", FUNCTIONS(r2c), x, N, N + 2, NULL) |
         measure("c2r", FUNCTIONS(c2r), x, N + 2, N, NULL) | measure("dct", FUNCTIONS(dct), x, N, N, NULL);
}
