// The value, slope, curvature and integral of each kind of spline, by its knots, its data and the place.
#include "job.h"
#include <gsl/gsl_spline.h>
#include <math.h>
#include <string.h>

enum { KNOTS = 40, DATA = KNOTS, PLACE = 2 * KNOTS, KINDS = 5 };
const int inputs = PLACE + 1, outputs = 4 * KINDS;

void start(double *x) {
  for (int i = 0; i < KNOTS; i++) {
    x[i] = i + 0.3 * x[i];
    x[DATA + i] = 3 * sin(0.7 * x[i]) + 0.5 * x[DATA + i];
  }
  x[PLACE] = 17.45;
}

void evaluate(const double *x, double *y) {
  const gsl_interp_type *kinds[KINDS] = {gsl_interp_cspline, gsl_interp_cspline_periodic, gsl_interp_akima,
                                         gsl_interp_akima_periodic, gsl_interp_steffen};
  double data[KNOTS];
  memcpy(data, x + DATA, sizeof data);
  data[KNOTS - 1] = data[0];  // The periodic kinds need it.
  for (int k = 0; k < KINDS; k++) {
    gsl_interp_accel *last_interval = gsl_interp_accel_alloc();
    gsl_spline *spline = gsl_spline_alloc(kinds[k], KNOTS);
    gsl_spline_init(spline, x, data, KNOTS);
    *y++ = gsl_spline_eval(spline, x[PLACE], last_interval);
    *y++ = gsl_spline_eval_deriv(spline, x[PLACE], last_interval);
    *y++ = gsl_spline_eval_deriv2(spline, x[PLACE], last_interval);
    *y++ = gsl_spline_eval_integ(spline, 0.5, x[PLACE] + 21, last_interval);
    gsl_spline_free(spline);
    gsl_interp_accel_free(last_interval);
  }
}
