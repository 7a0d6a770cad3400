// Kepler's equation by GSL's root finders, and the roots of polynomials. Bisection is left out: its result is a step
// function of the inputs.
#include "job.h"
#include <gsl/gsl_errno.h>
#include <gsl/gsl_poly.h>
#include <gsl/gsl_roots.h>
#include <math.h>
#include <stdlib.h>

enum { ECCENTRICITY, MEAN_ANOMALY, COEFFICIENTS, DEGREE = 6, MOST_STEPS = 200 };
static const double ACCURACY = 1e-12;
const int inputs = COEFFICIENTS + DEGREE + 1, outputs = 5 + 3 + 1;

void start(double *x) { x[ECCENTRICITY] = 0.62, x[MEAN_ANOMALY] = 1.13, x[COEFFICIENTS + DEGREE] = 1.3; }

static double kepler(double anomaly, void *parameters) {
  const double *x = parameters;
  return anomaly - x[ECCENTRICITY] * sin(anomaly) - x[MEAN_ANOMALY];
}

static double kepler_slope(double anomaly, void *parameters) {
  const double *x = parameters;
  return 1 - x[ECCENTRICITY] * cos(anomaly);
}

static void kepler_and_slope(double anomaly, void *parameters, double *residual, double *slope) {
  *residual = kepler(anomaly, parameters), *slope = kepler_slope(anomaly, parameters);
}

static double by_bracketing(const gsl_root_fsolver_type *method, const double *x) {
  gsl_function equation = {kepler, (void *)x};
  gsl_root_fsolver *solver = gsl_root_fsolver_alloc(method);
  gsl_root_fsolver_set(solver, &equation, 0, 3);
  int steps = 0;
  do {
    if (gsl_root_fsolver_iterate(solver) || ++steps > MOST_STEPS) abort();
  } while (gsl_root_test_interval(gsl_root_fsolver_x_lower(solver), gsl_root_fsolver_x_upper(solver), 0, ACCURACY));
  double root = gsl_root_fsolver_root(solver);
  gsl_root_fsolver_free(solver);
  return root;
}

static double by_polishing(const gsl_root_fdfsolver_type *method, const double *x) {
  gsl_function_fdf equation = {kepler, kepler_slope, kepler_and_slope, (void *)x};
  gsl_root_fdfsolver *solver = gsl_root_fdfsolver_alloc(method);
  double root = x[MEAN_ANOMALY], previous;
  gsl_root_fdfsolver_set(solver, &equation, root);
  int steps = 0;
  do {
    if (gsl_root_fdfsolver_iterate(solver) || ++steps > MOST_STEPS) abort();
    previous = root, root = gsl_root_fdfsolver_root(solver);
  } while (gsl_root_test_delta(root, previous, 0, ACCURACY) == GSL_CONTINUE);
  gsl_root_fdfsolver_free(solver);
  return root;
}

// A sum, so that the order of the roots does not matter.
static double sum_of_moduli(const double *coefficients) {
  double roots[DEGREE][2], sum = 0;
  gsl_poly_complex_workspace *companion = gsl_poly_complex_workspace_alloc(DEGREE + 1);
  gsl_poly_complex_solve(coefficients, DEGREE + 1, companion, roots[0]);
  gsl_poly_complex_workspace_free(companion);
  for (int i = 0; i < DEGREE; i++) sum += hypot(roots[i][0], roots[i][1]);
  return sum;
}

void evaluate(const double *x, double *y) {
  const double *c = x + COEFFICIENTS;
  *y++ = by_bracketing(gsl_root_fsolver_brent, x);
  *y++ = by_bracketing(gsl_root_fsolver_falsepos, x);
  *y++ = by_polishing(gsl_root_fdfsolver_newton, x);
  *y++ = by_polishing(gsl_root_fdfsolver_secant, x);
  *y++ = by_polishing(gsl_root_fdfsolver_steffenson, x);
  *y++ = sum_of_moduli(c);
  if (gsl_poly_solve_cubic(c[2], c[1] - 6, c[0], y, y + 1, y + 2) != 3) abort();
}
