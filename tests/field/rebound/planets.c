// Two planets round a star, by their masses and orbital elements, with three of REBOUND's integrators.
#include "job.h"
#include <rebound.h>

enum { MASS, AXIS, ECCENTRICITY, INCLINATION, ANOMALY, ELEMENTS, PLANETS = 2 };
const int inputs = PLANETS * ELEMENTS, outputs = 3 * PLANETS;

void start(double *x) {
  for (int i = 0; i < inputs; i++) x[i] = 1 + x[i] / 10;
}

static void integrate(int integrator, const double *x, double *y) {
  struct reb_simulation *system = reb_simulation_create();
  system->integrator = integrator, system->dt = 0.03;
  struct reb_particle star = {.m = 1};
  reb_simulation_add(system, star);
  for (int i = 0; i < PLANETS; i++, x += ELEMENTS)
    reb_simulation_add(system, reb_particle_from_orbit(system->G, star, x[MASS] / 100, x[AXIS] * (1 + i),
                                                       x[ECCENTRICITY] / 10, x[INCLINATION] / 5, 0.3, 0.7 * i, x[ANOMALY]));
  reb_simulation_move_to_com(system);
  reb_simulation_integrate(system, 2);
  for (int i = 0; i < PLANETS; i++) y[i] = system->particles[1 + i].x + system->particles[1 + i].vz;
  reb_simulation_free(system);
}

void evaluate(const double *x, double *y) {
  integrate(REB_INTEGRATOR_LEAPFROG, x, y);
  integrate(REB_INTEGRATOR_WHFAST, x, y + PLANETS);
  integrate(REB_INTEGRATOR_IAS15, x, y + 2 * PLANETS);
}
