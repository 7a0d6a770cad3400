/* A request for a whole matrix of derivatives, and the runs that it is made of. Compiled once for each REAL.
 *
 * The first run is a survey, with no derivatives. It finds how far the function goes through its marked pointers, so
 * that their shadows can be as large. Each later run starts from the state that the first one found. */
#pragma once
#include "../ties/doubts.h"
#include "watch.h"

#include <float.h>

typedef REAL real;
#define ENTRY__(unit, real, name) __adcc_##unit##_##real##_##name
#define ENTRY_(unit, real, name) ENTRY__(unit, real, name)
#define ENTRY(unit, name) ENTRY_(unit, REAL, name)

enum { LANES = 8 };

/* Runs the function once. The shadows of each lane lie `stride` reals after those of the last, unless the sweep
 * interleaves them. `extra` is as `Width` in the engine describes it.
 *
 * A gradient's sweep stores the value at `value`. For second derivatives that sweep is the function: its shadows lie
 * `at_x` and `at_y` reals after the value, and all that has the shadow `dvalue`. */
typedef void sweep(void *arguments, struct watch *, real *dx, real *dy, size_t stride, void *extra, real *value, real *dvalue,
                   size_t at_x, size_t at_y);

/* The engine fills this in, in front/matrices.rs. */
struct problem {
  const char *position;
  void *arguments;
  sweep *survey, *forward, *reverse, *dependence; /* null where not needed */
  real *x, *y;                                    /* y is null if the function returns its result */
  int64_t n, m;
  void *results;
  const real *direction;
  int64_t room, direction_room; /* in reals, or negative if not known */
  int64_t is_fortran;
};

/* The function whose Jacobian is wanted. For second derivatives, its outputs are the gradient. */
struct map {
  const struct problem *problem;
  bool is_gradient;
  struct watch watch;
  real *first_x, *first_y; /* what the user's arrays held */
  size_t n, rows;
  size_t at_x, at_y, extent; /* of the shadows of x and y, with all that the function reaches through them */
  real *value;               /* for second derivatives: the value, and then those shadows of the gradient's sweep */
  real *lanes, *dx, *dy;     /* dy is the shadow of the rows */
  size_t length, stride;     /* of a lane, and of lanes that lie apart */
  size_t lane_step, step;    /* from one lane to the next, and from one element to the next */
  sweep *tested;             /* a sweep that must always give `tested_outputs` */
  real *tested_outputs;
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

SHARED void free_reals(real **array) { free(*array); }

SHARED struct reach reach_of(const real *array, size_t count) {
  uintptr_t start = (uintptr_t)array;
  return (struct reach){start, array ? start + (count ? count * sizeof(real) : 1) : 0, 0, UINTPTR_MAX};
}

/* The reals that a shadow needs before and from the start of its array. With no survey, it leaves room for ghost cells. */
SHARED void fix_reach(struct reach *r, const real *array, bool is_surveyed, ptrdiff_t *before, ptrdiff_t *from) {
  size_t margin = is_surveyed || !array ? 0 : (r->high - r->low) / 2 + PAGE / 2;
  r->least = r->low - margin, r->most = r->high + margin;
  *before = ((uintptr_t)array - r->least + sizeof(real) - 1) / sizeof(real);
  *from = (r->most - (uintptr_t)array + sizeof(real) - 1) / sizeof(real);
}

/* The shadows overlap as the inputs and the outputs do. */
SHARED void lay_out_shadows(struct map *f) {
  const struct problem *p = f->problem;
  ptrdiff_t before_x, from_x, before_y, from_y, ahead = ((intptr_t)p->y - (intptr_t)p->x) / (ptrdiff_t)sizeof(real);
  fix_reach(&f->watch.reach[0], p->x, !f->watch.doubts, &before_x, &from_x);
  fix_reach(&f->watch.reach[1], p->y, !f->watch.doubts, &before_y, &from_y);
  if (ahead - before_y >= from_x || ahead + from_y <= -before_x) ahead = from_x + before_y;
  f->at_x = before_x > before_y - ahead ? before_x : before_y - ahead, f->at_y = f->at_x + ahead;
  f->extent = f->at_x + (from_x > ahead + from_y ? from_x : ahead + from_y);
  f->length = f->is_gradient ? 2 * f->extent + 1 : f->extent;
  /* Long lanes start at different places in a page, so that they do not compete for the same sets of the cache. */
  size_t page = PAGE / sizeof(real);
  f->stride = f->length < page ? f->length : (f->length + page - 1) / page * page + page / LANES;
}

/* Makes the survey. The map starts with its first two members, and the counts have been checked. */
SHARED void open_map(struct map *f) {
  const struct problem *p = f->problem;
  f->n = p->n, f->rows = f->is_gradient ? p->n : p->m;
  f->watch = (struct watch){p->position, {reach_of(p->x, p->n), reach_of(p->y, p->m)}, (uintptr_t)p->y, p->m * sizeof(real), .is_first = true};
  if (p->m) f->first_y = copy_of(p, p->y, p->m);
  p->survey(p->arguments, &f->watch, NULL, NULL, 0, NULL, NULL, NULL, 0, 0);
  f->watch.is_first = f->watch.doubts;
  if (f->watch.doubts & UNRECORDED) f->first_x = copy_of(p, p->x, p->n);
  lay_out_shadows(f);
  if (f->is_gradient) f->value = NEW(p->position, real, 1 + f->extent);
}

SHARED real value_of(const struct map *f) { return f->is_gradient ? *f->value : 0; }

SHARED void close_map(struct map *f) {
  free(f->value), free(f->first_x), free(f->first_y), free(f->tested_outputs);
  close_watch(&f->watch);
}

SHARED void use_shadows(struct map *f, real *lanes, bool is_interleaved) {
  f->lane_step = is_interleaved ? 1 : f->stride, f->step = is_interleaved ? LANES : 1;
  f->lanes = lanes, f->dx = lanes + f->at_x * f->step;
  f->dy = lanes + (f->is_gradient ? f->extent + 1 + f->at_x : f->at_y) * f->step;
}

SHARED void use_lanes(struct map *f, real *lanes, sweep *sweep) {
  int is_interleaved;
  sweep(f->problem->arguments, &f->watch, lanes, lanes, 0, &is_interleaved, f->value, lanes, 0, 0);
  use_shadows(f, lanes, is_interleaved);
}

SHARED size_t place(const struct map *f, size_t lane, size_t element) { return lane * f->lane_step + element * f->step; }

SHARED void clear_lanes(struct map *f) { memset(f->lanes, 0, LANES * f->stride * sizeof(real)); }

/* Goes back to the state that the first run found. What the last run leaves is the state after the call. */
SHARED void start_run(struct map *f, bool is_last) {
  const struct problem *p = f->problem;
  f->watch.is_last = is_last;
  if (f->watch.is_first) return;
  put_back(&f->watch);
  /* Inputs that are only read may lie in constant memory. */
  if (f->first_x && p->n && memcmp(p->x, f->first_x, p->n * sizeof(real))) memcpy(p->x, f->first_x, p->n * sizeof(real));
  if (p->m) memcpy(p->y, f->first_y, p->m * sizeof(real));
}

/* Threads may add in another order each time, so their rounding is in proportion to the largest number. */
OUTLINE SHARED void __adcc_watch_agree(const struct watch *w, const real *one, const real *other, size_t count) {
  double tolerance = 64 * (sizeof(real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON), scale = 0;
  for (size_t i = 0; i < count && w->doubts & THREADED; i++)
    if (__builtin_isfinite(one[i]) && 16 * __builtin_fabs(one[i]) > scale) scale = 16 * __builtin_fabs(one[i]);
  for (size_t i = 0; i < count; i++)
    if (memcmp(&one[i], &other[i], sizeof(real)) && !(__builtin_fabs(one[i] - other[i]) <= tolerance * (scale + __builtin_fabs(one[i]))))
      fail_in_doubt(w, "this matrix takes several runs of the function, which gives other results each time",
                    "compute what changes before the request, and pass it in");
}

SHARED const real *outputs_of(const struct map *f) { return f->is_gradient ? f->value + 1 + f->at_x : f->problem->y; }

SHARED void run(struct map *f, sweep *sweep, void *sets, bool is_last) {
  start_run(f, is_last);
  if (f->is_gradient) memset(f->value, 0, (1 + f->extent) * sizeof(real));
  if (f->is_gradient && f->problem->y) f->value[1 + f->at_y] = 1;
  sweep(f->problem->arguments, &f->watch, f->dx, f->lanes + f->at_y * f->step, f->stride, sets, f->value,
        f->lanes + f->extent * f->step, 1 + f->at_x, 1 + f->at_y);
  f->watch.is_first = false;
  if (!sets) stop_if_any_doubt((char *)f->lanes, LANES * f->stride * sizeof(real), sizeof(real));
  if (sweep == f->tested) __adcc_watch_agree(&f->watch, f->tested_outputs, outputs_of(f), f->rows);
}

/* Before several runs of a function with effects that cannot be seen: two of them must agree. */
SHARED void test_repetition(struct map *f, sweep *sweep) {
  if (!f->watch.doubts) return;
  const struct problem *p = f->problem;
  size_t all = LANES * f->stride;
  bool is_forward = sweep == p->forward;
  OWNED(free_reals) real *lanes = ZEROS(p->position, real, 2 * all);
  for (size_t turn = 0; turn < 2; turn++) {
    use_lanes(f, lanes + turn * all, sweep);
    for (size_t i = 0; i < (is_forward ? f->n : f->rows); i++) (is_forward ? f->dx : f->dy)[place(f, i % LANES, i)] = 1;
    run(f, sweep, NULL, false);
    if (!turn) f->tested = sweep, f->tested_outputs = copy_of(p, outputs_of(f), f->rows);
  }
  __adcc_watch_agree(&f->watch, lanes, lanes + all, all);
}

SHARED size_t sweeps_for(size_t lanes) { return (lanes + LANES - 1) / LANES; }

/* A reverse sweep costs about two forward ones. */
SHARED size_t cost_of(size_t directions, size_t seeds) { return sweeps_for(directions) + 2 * sweeps_for(seeds); }
