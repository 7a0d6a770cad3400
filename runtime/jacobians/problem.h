/* A request for a whole matrix of derivatives, and the sweeps that it is made of. Compiled once for each REAL. */
#pragma once
#include "memory.h"

typedef REAL real;
#define ENTRY__(unit, real, name) __adcc_##unit##_##real##_##name
#define ENTRY_(unit, real, name) ENTRY__(unit, real, name)
#define ENTRY(unit, name) ENTRY_(unit, REAL, name)

enum { LANES = 8 };

/* Runs the function once. The shadows of each lane lie `stride` reals after those of the last, unless the sweep
 * interleaves them. `extra` is as `Width` in the engine describes it. */
typedef void sweep(void *arguments, real *y, real *dx, real *dy, size_t stride, void *extra);

/* The engine fills this in, in request/matrices.rs. */
struct problem {
  const char *position;
  void *arguments;
  sweep *forward, *reverse, *dependence; /* null where not needed */
  real *x, *y;                           /* y is null if the function returns its result */
  int64_t n, m;
  void *results;
  const real *direction;
  int64_t room, direction_room; /* in reals, or negative if not known */
  int64_t is_fortran;
};

/* The function whose Jacobian is wanted. For second derivatives, its outputs are the gradient and then the value. */
struct map {
  const struct problem *problem;
  bool is_gradient, has_run;
  real *y, *first_x, *first_y; /* what the user's arrays held, if the function may run again */
  size_t n, rows, outputs;
  real *lanes, *dx, *dy;
  size_t stride;          /* of lanes that lie apart */
  size_t lane_step, step; /* from one lane to the next, and from one element to the next */
};

SHARED void check_counts(const struct problem *p, bool has_one_result) {
  if (p->n < 0 || p->m < 0 || p->n >= INT32_MAX || p->m >= INT32_MAX)
    fail(p->position, "the count of inputs or outputs is negative, or does not fit an int");
  if (has_one_result && p->y && p->m != 1) fail(p->position, "a gradient or a Hessian takes one output, not several");
}

SHARED real *copy_of(const struct problem *p, const real *array, size_t count) {
  real *copy = NEW(p->position, real, count);
  return count ? memcpy(copy, array, count * sizeof(real)) : copy;
}

SHARED struct map open_map(const struct problem *p, bool is_gradient, bool may_run_again) {
  check_counts(p, is_gradient);
  struct map f = {p, is_gradient, .y = p->y, .n = p->n, .rows = p->m, .outputs = p->m};
  if (is_gradient) f.rows = f.n, f.outputs = f.n + 1, f.y = ZEROS(p->position, real, f.outputs);
  if (may_run_again) f.first_x = copy_of(p, p->x, p->n), f.first_y = copy_of(p, p->y, p->m);
  /* Long lanes start at different places in a page, so that they do not compete for the same sets of the cache. */
  size_t page = PAGE / sizeof(real), length = f.n + f.outputs;
  f.stride = length < page ? length : (length + page - 1) / page * page + page / LANES;
  return f;
}

SHARED double value_of(const struct map *f) { return f->is_gradient ? f->y[f->n] : 0; }
SHARED void free_reals(real **array) { free(*array); }

SHARED void close_map(struct map *f) {
  if (f->is_gradient) free(f->y);
  free(f->first_x), free(f->first_y);
}

/* The shadows overlap as the inputs and the outputs do. */
SHARED void use_shadows(struct map *f, real *lanes, bool is_interleaved) {
  f->lane_step = is_interleaved ? 1 : f->stride, f->step = is_interleaved ? LANES : 1;
  ptrdiff_t ahead = ((intptr_t)f->y - (intptr_t)f->problem->x) / (ptrdiff_t)sizeof(real);
  if (ahead >= (ptrdiff_t)f->n || -ahead >= (ptrdiff_t)f->outputs) ahead = f->n;
  ahead *= (ptrdiff_t)f->step;
  f->lanes = lanes, f->dx = ahead < 0 ? lanes - ahead : lanes, f->dy = ahead < 0 ? lanes : lanes + ahead;
}

SHARED void use_lanes(struct map *f, real *lanes, sweep *sweep) {
  int is_interleaved;
  sweep(f->problem->arguments, f->y, lanes, lanes, 0, &is_interleaved);
  use_shadows(f, lanes, is_interleaved);
}

SHARED size_t place(const struct map *f, size_t lane, size_t element) { return lane * f->lane_step + element * f->step; }

SHARED void clear_lanes(struct map *f) { memset(f->lanes, 0, LANES * f->stride * sizeof(real)); }

/* Each sweep starts from the inputs and outputs that the first one found. */
SHARED void run(struct map *f, sweep *sweep, void *sets) {
  const struct problem *p = f->problem;
  if (f->has_run) {
    /* Inputs that are only read may lie in constant memory. */
    if (p->n && memcmp(p->x, f->first_x, p->n * sizeof(real))) memcpy(p->x, f->first_x, p->n * sizeof(real));
    if (p->m) memcpy(p->y, f->first_y, p->m * sizeof(real));
    if (f->is_gradient) memset(f->y, 0, f->outputs * sizeof(real));
  }
  f->has_run = true;
  sweep(p->arguments, f->y, f->dx, f->dy, f->stride, sets);
}

SHARED size_t sweeps_for(size_t lanes) { return (lanes + LANES - 1) / LANES; }

/* A reverse sweep costs about two forward ones. */
SHARED size_t cost_of(size_t directions, size_t seeds) { return sweeps_for(directions) + 2 * sweeps_for(seeds); }
