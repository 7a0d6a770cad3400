/* Gradients, Jacobians and Hessians as plain arrays. An outer request differentiates this like any other code. */
#include "problem.h"

static void check_room(const struct problem *p, int64_t room, int64_t needed, const char *message) {
  if (room >= 0 && room < needed) fail(p->position, message);
}

static void check_results(const struct problem *p, int64_t needed) {
  check_room(p, p->room, needed, "the array for the derivatives is too small");
}

/* Eight columns a sweep, or eight rows. */
static double fill_matrix(const struct problem *p, bool is_gradient) {
  size_t rows = is_gradient ? p->n : p->m, columns = p->n;
  bool by_columns = !p->reverse || (p->forward && cost_of(columns, 0) <= cost_of(0, rows));
  size_t seeded = by_columns ? columns : rows, read = by_columns ? rows : columns;
  check_counts(p, is_gradient);
  check_results(p, rows * columns);
  OWNED(close_map) struct map f = {.problem = p, .is_gradient = is_gradient};
  open_map(&f);
  OWNED(free_reals) real *lanes = NEW(p->position, real, LANES * f.stride);
  sweep *sweep = by_columns ? p->forward : p->reverse;
  if (seeded > LANES) test_repetition(&f, sweep);
  use_lanes(&f, lanes, sweep);
  real *seeds = by_columns ? f.dx : f.dy, *found = by_columns ? f.dy : f.dx;
  /* The function may read the array that gets the results, so that waits for the last sweep. */
  OWNED(free_reals) real *waiting = seeded > LANES ? NEW(p->position, real, rows * columns) : NULL;
  real *matrix = waiting ? waiting : p->results;
  bool is_lane_contiguous = by_columns == (p->is_fortran != 0);
  size_t lane_step = is_lane_contiguous ? read : 1, step = is_lane_contiguous ? 1 : seeded;
  for (size_t first = 0; first < seeded || !first; first += LANES) {
    size_t used = least(seeded - first, LANES);
    clear_lanes(&f);
    for (size_t lane = 0; lane < used; lane++) seeds[place(&f, lane, first + lane)] = 1;
    run(&f, sweep, NULL, first + used == seeded);
    for (size_t i = 0; i < read; i++)
      for (size_t lane = 0; lane < used; lane++) matrix[(first + lane) * lane_step + i * step] = found[place(&f, lane, i)];
  }
  if (waiting) memcpy(p->results, waiting, rows * columns * sizeof(real));
  return value_of(&f);
}

double ENTRY(dense, jacobian)(const struct problem *p) { return fill_matrix(p, false); }
double ENTRY(dense, hessian)(const struct problem *p) { return fill_matrix(p, true); }

/* Here `reverse` has one lane. */
double ENTRY(dense, gradient)(const struct problem *p) {
  check_counts(p, true);
  check_results(p, p->n);
  if (p->n && p->results == p->x) fail(p->position, "the gradient cannot be written over the inputs");
  OWNED(close_map) struct map f = {.problem = p};
  open_map(&f);
  OWNED(free_reals) real *shadows = ZEROS(p->position, real, f.extent);
  real value, *dx = shadows + f.at_x, *dy = shadows + f.at_y;
  start_run(&f, true);
  if (p->y) *dy = 1;
  p->reverse(p->arguments, &f.watch, dx, dy, 0, NULL, &value, NULL, 0, 0);
  if (f.n) memcpy(p->results, dx, f.n * sizeof(real));
  return value;
}

/* Here `forward` has one lane. */
double ENTRY(dense, hessian_vector)(const struct problem *p) {
  check_counts(p, true);
  check_results(p, p->n);
  check_room(p, p->direction_room, p->n, "the vector is shorter than the inputs, or not contiguous");
  OWNED(free_reals) real *direction = copy_of(p, p->direction, p->n);
  OWNED(close_map) struct map f = {.problem = p, .is_gradient = true};
  open_map(&f);
  OWNED(free_reals) real *lane = ZEROS(p->position, real, f.length);
  use_shadows(&f, lane, false);
  memcpy(f.dx, direction, f.n * sizeof(real));
  run(&f, p->forward, NULL, true);
  if (f.n) memcpy(p->results, f.dy, f.n * sizeof(real));
  return value_of(&f);
}
