// A plan from before the request works on the arrays that it was made for, marked or not. Its transform may destroy an
// input that an earlier product needs, also where a time loop is run again from checkpoints.
// flags: -lfftw3
// opt: -O0 -O2 "-O2 --ad-memory=16K"
#include "case.h"
#include <fftw3.h>

enum { N = 48, HALF = N / 2 + 1 };
static fftw_plan to_modes, from_modes;
static double *field;
static fftw_complex *modes;

static double stepped(const double *x) {
  double sum = 0;
  for (int i = 0; i < N; i++) field[i] = x[0] * sin(0.4 * i + x[1]);
  for (int step = 0; step < 60; step++) {
    fftw_execute(to_modes);
    for (int k = 0; k < HALF; k++) modes[k][0] /= N * (1 + 1e-3 * x[2] * k), modes[k][1] /= N * (1 + 1e-3 * x[2] * k);
    sum += modes[3][0] * modes[4][1];
    fftw_execute(from_modes);
    for (int i = 0; i < N; i++) field[i] += 0.01 * field[i] * (1 - field[i]);
  }
  return sum + field[5];
}

static double planned_within(const double *x) {
  double u[8], sum = 0;
  fftw_plan plan = fftw_plan_r2r_1d(8, u, u, FFTW_DHT, FFTW_MEASURE);
  for (int i = 0; i < 8; i++) u[i] = x[0] + x[1] * i;
  for (int step = 0; step < 400; step++) {
    fftw_execute(plan);
    for (int i = 0; i < 8; i++) u[i] = u[i] / sqrt(8) + 1e-3 * sin(u[i]);
  }
  fftw_destroy_plan(plan);
  for (int i = 0; i < 8; i++) sum += u[i] * u[i] / 100;
  return sum;
}

static void execute(double *in, fftw_complex *out, fftw_plan plan) { fftw_execute(plan); }

REQUESTS(stepped)
REQUESTS(planned_within)
int main(void) {
  field = fftw_alloc_real(N), modes = fftw_alloc_complex(HALF);
  to_modes = fftw_plan_dft_r2c_1d(N, field, modes, FFTW_MEASURE), from_modes = fftw_plan_dft_c2r_1d(N, modes, field, FFTW_MEASURE);
  CHECK(stepped, 3, AT(0.7, 0.2, 1.5));
  CHECK(planned_within, 2, AT(0.7, 0.2));
  double gradient[N] = {0};
  fftw_complex seeds[HALF] = {[1] = {1, 0}};
  __ad_reverse(execute, AD_WRT(field, gradient), AD_WRT(modes, seeds), to_modes);
  EXPECT(gradient[8], 0.5);
  return failures != 0;
}
