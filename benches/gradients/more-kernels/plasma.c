/* The energy of the electric field over some steps of a particle-in-cell plasma on a ring, as a function of where the
 * particles start and how fast. Positions are in cells. */
#include "bench.h"

struct input { int particles, cells, steps; double dt; };

static double solve_field(int cells, double background, const double *charge, double *field) {
  double running = 0, energy = 0;
  for (int c = 0; c < cells; c++) running += charge[c] / background - 1, field[c] = running, energy += running * running;
  return energy;
}

static double plasma(const double *start, int particles, int cells, int steps, double dt) {
  double *at = NEW(double, particles), *speed = NEW(double, particles), energy = 0;
  double *charge = NEW(double, cells), *field = NEW(double, cells);
  for (int p = 0; p < particles; p++) at[p] = start[p], speed[p] = start[particles + p];
  for (int t = 0; t < steps; t++) {
    for (int c = 0; c < cells; c++) charge[c] = 0;
    for (int p = 0; p < particles; p++) {
      int c = (int)at[p];
      double share = at[p] - c;
      charge[c & (cells - 1)] += 1 - share, charge[(c + 1) & (cells - 1)] += share;
    }
    energy += solve_field(cells, (double)particles / cells, charge, field);
    for (int p = 0; p < particles; p++) {
      int c = (int)at[p];
      double share = at[p] - c;
      speed[p] += dt * ((1 - share) * field[c & (cells - 1)] + share * field[(c + 1) & (cells - 1)]);
      at[p] += dt * speed[p];
    }
  }
  free(at), free(speed), free(charge), free(field);
  return energy;
}

double evaluate(const struct input *in, const double *x, double *dx) {
  return CALL(plasma, WRT(x, dx), CONST(in->particles), CONST(in->cells), CONST(in->steps), CONST(in->dt));
}

#ifdef REFERENCE
struct input *setup(int scale, double **x, int *nx) {
  int particles = 20000, cells = 256;
  struct input *in = NEW(struct input, 1);
  *in = (struct input){particles, cells, 40 * scale, 0.05 / scale};
  *x = NEW(double, *nx = 2 * particles);
  fill(*x, particles, cells, 2 * cells), fill(*x + particles, particles, -2, 2);
  return in;
}

/* Keeps each step's positions and field. */
double by_hand(const struct input *in, const double *restrict x, double *restrict dx) {
  int n = in->particles, cells = in->cells, last = cells - 1, steps = in->steps;
  double dt = in->dt, background = (double)n / cells, energy = 0;
  double *restrict history = NEW(double, (size_t)n * (steps + 1)), *restrict fields = NEW(double, cells * steps);
  double *restrict speed = NEW(double, n), *restrict charge = NEW(double, cells);
  memcpy(history, x, n * sizeof *x), memcpy(speed, x + n, n * sizeof *x);
  for (int t = 0; t < steps; t++) {
    double *at = history + (size_t)t * n, *field = fields + t * cells;
    memset(charge, 0, cells * sizeof *charge);
    for (int p = 0; p < n; p++) {
      int c = (int)at[p];
      double share = at[p] - c;
      charge[c & last] += 1 - share, charge[(c + 1) & last] += share;
    }
    energy += solve_field(cells, background, charge, field);
    for (int p = 0; p < n; p++) {
      int c = (int)at[p];
      double share = at[p] - c;
      speed[p] += dt * ((1 - share) * field[c & last] + share * field[(c + 1) & last]);
      at[n + p] = at[p] + dt * speed[p];
    }
  }
  double *restrict dat = ZEROS(double, n), *restrict dspeed = ZEROS(double, n);
  for (int t = steps - 1; t >= 0; t--) {
    ADJOINT
    const double *at = history + (size_t)t * n, *field = fields + t * cells;
    for (int c = 0; c < cells; c++) charge[c] = 2 * field[c];
    for (int p = 0; p < n; p++) {
      int c = (int)at[p];
      double share = at[p] - c, push = dt * (dspeed[p] += dt * dat[p]);
      charge[c & last] += (1 - share) * push, charge[(c + 1) & last] += share * push;
      dat[p] += push * (field[(c + 1) & last] - field[c & last]);
    }
    double running = 0;
    for (int c = last; c >= 0; c--) running += charge[c], charge[c] = running / background;
    for (int p = 0; p < n; p++) dat[p] += charge[((int)at[p] + 1) & last] - charge[(int)at[p] & last];
  }
  for (int p = 0; p < n; p++) dx[p] += dat[p], dx[n + p] += dspeed[p];
  free(history), free(fields), free(speed), free(charge), free(dat), free(dspeed);
  return energy;
}
#endif
