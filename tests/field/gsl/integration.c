// Integrals by their parameters and limits, with each family of GSL's rules. GSL stops the program if one fails.
#include "job.h"
#include <gsl/gsl_integration.h>
#include <math.h>

enum { DECAY, FREQUENCY, POWER, LOWER, UPPER, INPUT_COUNT };
enum { INTERVALS = 200 };
static const double ACCURACY = 1e-10;
const int inputs = INPUT_COUNT, outputs = 11;

void start(double *x) { x[DECAY] = 0.83, x[FREQUENCY] = 2.7, x[POWER] = 0.37, x[LOWER] = 0.21, x[UPPER] = 3.4; }

static double wave(double t, void *parameters) {
  const double *x = parameters;
  return exp(-x[DECAY] * t) * (1.5 + cos(x[FREQUENCY] * t));
}

static double peak(double t, void *parameters) {
  const double *x = parameters;
  return 1 / (0.01 * x[DECAY] + (t - x[FREQUENCY]) * (t - x[FREQUENCY]));
}

static double singular_at_zero(double t, void *parameters) {
  const double *x = parameters;
  return pow(t, -x[POWER]) * exp(-x[DECAY] * t);
}

void evaluate(const double *x, double *y) {
  gsl_function smooth = {wave, (void *)x}, sharp = {peak, (void *)x}, singular = {singular_at_zero, (void *)x};
  double a = x[LOWER], b = x[UPPER], error;
  size_t calls;
  gsl_integration_qng(&smooth, a, b, 0, ACCURACY, y++, &error, &calls);

  gsl_integration_workspace *intervals = gsl_integration_workspace_alloc(INTERVALS);
  gsl_integration_qag(&sharp, a, b, 0, ACCURACY, INTERVALS, GSL_INTEG_GAUSS21, intervals, y++, &error);
  gsl_integration_qags(&singular, 0, b, 0, ACCURACY, INTERVALS, intervals, y++, &error);
  gsl_integration_qagiu(&smooth, a, 0, ACCURACY, INTERVALS, intervals, y++, &error);
  gsl_integration_qawc(&smooth, a, b, 1.3, 0, ACCURACY, INTERVALS, intervals, y++, &error);

  gsl_integration_qaws_table *ends = gsl_integration_qaws_table_alloc(-x[POWER], x[DECAY], 1, 0);
  gsl_integration_qaws(&smooth, a, b, ends, 0, ACCURACY, INTERVALS, intervals, y++, &error);
  gsl_integration_qaws_table_free(ends);

  gsl_integration_qawo_table *moments = gsl_integration_qawo_table_alloc(9 * x[FREQUENCY], b - a, GSL_INTEG_SINE, 12);
  gsl_integration_qawo(&sharp, a, 0, ACCURACY, INTERVALS, intervals, moments, y++, &error);
  gsl_integration_qawo_table_free(moments);
  gsl_integration_workspace_free(intervals);

  gsl_integration_cquad_workspace *heap = gsl_integration_cquad_workspace_alloc(INTERVALS);
  gsl_integration_cquad(&sharp, a, b, 0, ACCURACY, heap, y++, &error, &calls);
  gsl_integration_cquad_workspace_free(heap);

  gsl_integration_romberg_workspace *triangle = gsl_integration_romberg_alloc(20);
  gsl_integration_romberg(&smooth, a, b, 0, ACCURACY, y++, &calls, triangle);
  gsl_integration_romberg_free(triangle);

  gsl_integration_glfixed_table *legendre = gsl_integration_glfixed_table_alloc(25);
  *y++ = gsl_integration_glfixed(&smooth, a, b, legendre);
  gsl_integration_glfixed_table_free(legendre);

  // These nodes are the eigenvalues of a matrix that depends on the inputs.
  gsl_integration_fixed_workspace *jacobi =
      gsl_integration_fixed_alloc(gsl_integration_fixed_jacobi, 20, a, b, x[POWER], x[DECAY]);
  gsl_integration_fixed(&smooth, y++, jacobi);
  gsl_integration_fixed_free(jacobi);
}
