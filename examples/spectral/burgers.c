// Solves Burgers' equation with a spectral method, and recovers the initial state from the final one.
#include <ad.h>
#include <complex.h>
#include <fftw3.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { POINTS = 128, MODES = POINTS / 2 + 1, STEPS = 100 };

static double u[POINTS];
static double complex spectrum[MODES];
static fftw_plan to_spectrum, to_points;

// Advances u_t + (u^2 / 2)_x = viscosity u_xx on a circle, and leaves the final state in `u`.
static void solve(const double *initial) {
  const double dt = 0.004, viscosity = 0.02;
  double complex state[MODES];
  memcpy(u, initial, sizeof u);
  fftw_execute(to_spectrum);
  memcpy(state, spectrum, sizeof state);
  for (int step = 0; step < STEPS; step++) {
    for (int i = 0; i < POINTS; i++) u[i] = u[i] * u[i] / 2;
    fftw_execute(to_spectrum);
    for (int k = 0; k < MODES; k++) {
      double complex advection = k < POINTS / 3 ? I * k * spectrum[k] : 0; // The rest is aliased.
      state[k] = (state[k] - dt * advection) * exp(-viscosity * k * k * dt);
      spectrum[k] = state[k] / POINTS;
    }
    fftw_execute(to_points);
  }
}

static double misfit(const double *initial, const double *observed) {
  solve(initial);
  double sum = 0;
  for (int i = 0; i < POINTS; i++) sum += pow(u[i] - observed[i], 2) / 2;
  return sum;
}

int main(void) {
  to_spectrum = fftw_plan_dft_r2c_1d(POINTS, u, spectrum, FFTW_MEASURE);
  to_points = fftw_plan_dft_c2r_1d(POINTS, spectrum, u, FFTW_MEASURE);

  double truth[POINTS], observed[POINTS], guess[POINTS] = {0};
  for (int i = 0; i < POINTS; i++) truth[i] = sin(2 * M_PI * i / POINTS) + 0.3 * cos(4 * M_PI * i / POINTS);
  solve(truth);
  memcpy(observed, u, sizeof u);

  const double rate = 0.9;
  for (int iteration = 0; iteration <= 300; iteration++) {
    double gradient[POINTS] = {0};
    double value = __ad_reverse(misfit, AD_WRT(guess, gradient), observed);
    if (iteration % 100 == 0) printf("iteration %3d: misfit %.1e\n", iteration, value);
    for (int i = 0; i < POINTS; i++) guess[i] -= rate * gradient[i];
  }
  double error = 0;
  for (int i = 0; i < POINTS; i++) error += pow(guess[i] - truth[i], 2) / POINTS;
  printf("typical error of the initial state: %.1e\n", sqrt(error));
  return !(sqrt(error) < 1e-3); // Viscosity wipes out the finest detail.
}
