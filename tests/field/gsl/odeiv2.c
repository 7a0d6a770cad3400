// A damped pendulum that drives a second one, through the explicit and implicit steppers of odeiv2. The steps have a
// fixed size, since a choice of size that moves with the inputs is not smooth.
#include "job.h"
#include <gsl/gsl_errno.h>
#include <gsl/gsl_odeiv2.h>
#include <math.h>
#include <stdlib.h>

enum { STATES = 4, PARAMETERS = 3, STEPPERS = 9, STEPS = 40 };
const int inputs = STATES + PARAMETERS, outputs = STEPPERS;

void start(double *x) {
  for (int j = 0; j < inputs; j++) x[j] = 0.8 + 0.3 * x[j];
}

struct pendulums {
  double gravity, damping, coupling;
};

static int rates(double t, const double y[], double rate[], void *data) {
  const struct pendulums *p = data;
  double pull = p->coupling * (y[2] - y[0]);
  rate[0] = y[1], rate[1] = -p->gravity * sin(y[0]) - p->damping * y[1] + pull + 0.1 * cos(t);
  rate[2] = y[3], rate[3] = -p->gravity * sin(y[2]) - pull;
  return GSL_SUCCESS;
}

static int jacobian(double t, const double y[], double *by_state, double by_time[], void *data) {
  const struct pendulums *p = data;
  const double rows[STATES][STATES] = {{0, 1, 0, 0},
                                       {-p->gravity * cos(y[0]) - p->coupling, -p->damping, p->coupling, 0},
                                       {0, 0, 0, 1},
                                       {p->coupling, 0, -p->gravity * cos(y[2]) - p->coupling, 0}};
  for (int i = 0; i < STATES; i++) {
    for (int j = 0; j < STATES; j++) by_state[i * STATES + j] = rows[i][j];
    by_time[i] = i == 1 ? -0.1 * sin(t) : 0;
  }
  return GSL_SUCCESS;
}

static double swing(const gsl_odeiv2_step_type *stepper, const double *x) {
  struct pendulums p = {x[STATES], x[STATES + 1], x[STATES + 2]};
  gsl_odeiv2_system system = {rates, jacobian, STATES, &p};
  gsl_odeiv2_driver *driver = gsl_odeiv2_driver_alloc_y_new(&system, stepper, 0.05, 1e-1, 0);
  double t = 0, y[STATES] = {x[0], x[1], x[2], x[3]};
  if (gsl_odeiv2_driver_apply_fixed_step(driver, &t, 0.05, STEPS, y) != GSL_SUCCESS) abort();
  gsl_odeiv2_driver_free(driver);
  return y[0] + 0.5 * y[1] - 0.25 * y[2] + y[3] * y[3];
}

void evaluate(const double *x, double *y) {
  const gsl_odeiv2_step_type *steppers[STEPPERS] = {
      gsl_odeiv2_step_rk2,    gsl_odeiv2_step_rk4,    gsl_odeiv2_step_rkf45,  gsl_odeiv2_step_rkck, gsl_odeiv2_step_rk8pd,
      gsl_odeiv2_step_rk1imp, gsl_odeiv2_step_rk2imp, gsl_odeiv2_step_rk4imp, gsl_odeiv2_step_bsimp};
  for (int k = 0; k < STEPPERS; k++) y[k] = swing(steppers[k], x);
}
