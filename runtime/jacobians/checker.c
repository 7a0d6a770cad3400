/* The derivative checker. It compares forward mode with differences, and reverse mode with forward mode by the
 * dot-product test, along groups of inputs. It then narrows the worst group down to one entry of the Jacobian. */
#include "problem.h"

#define EACH(i, n) for (int64_t i = 0; i < (n); i++)
#define ABS __builtin_fabs
#define EPSILON (IS_SINGLE ? FLT_EPSILON : DBL_EPSILON)
#define TOLERANCE (IS_SINGLE ? 1e-3 : 1e-7)

enum { GROUPS = 64, STEPS = 8, STARTS = 4, IS_SINGLE = sizeof(real) == sizeof(float) };

struct checker {
  struct problem s; /* either of its modes may be null, and its `dependence` is the plain function */
  struct map *f;
  const char *name;
  double *x, *y;                        /* on entry */
  double *direction, *seeds, *adjoints; /* n, m, n */
  double *tangents, *slopes, *doubts;   /* m each: by forward mode, by differences, and the error of those */
  double *table, *above, *below;
};

/* How far a mode is from its reference, at its worst. */
struct finding {
  double error, found, wanted;
  int64_t row, first, end; /* an output, and a range of inputs */
};

/* Scattered over [1/2, 1], with either sign. */
static double weight(uint64_t i) {
  i = (i + 1) * 0x9e3779b97f4a7c15u, i = (i ^ i >> 29) * 0xbf58476d1ce4e5b9u;
  return ((i >> 40) * 0x1p-25 + 0.5) * (i >> 39 & 1 ? 1 : -1);
}

static void run_at(const struct checker *c, sweep *sweep, double step) {
  EACH(i, c->s.m) c->s.y[i] = c->y[i];
  EACH(j, c->s.n) c->s.x[j] = c->x[j] + step * c->direction[j];
  sweep(c->s.arguments, &c->f->watch, c->f->dx, c->f->dy, 0, NULL, NULL, NULL, 0, 0);
}

static void evaluate(const struct checker *c, double step, double *values) {
  run_at(c, c->s.dependence, step);
  EACH(i, c->s.m) values[i] = c->s.y[i];
}

static void run_forward(const struct checker *c) {
  memset(c->f->lanes, 0, c->f->length * sizeof(real));
  EACH(j, c->s.n) c->f->dx[j] = c->direction[j];
  run_at(c, c->s.forward, 0);
  EACH(i, c->s.m) c->tangents[i] = c->f->dy[i];
}

/* Seeds the outputs in a range. */
static void run_reverse(const struct checker *c, int64_t first, int64_t end) {
  memset(c->f->lanes, 0, c->f->length * sizeof(real));
  EACH(i, c->s.m) c->f->dy[i] = c->seeds[i] = i < first || i >= end ? 0 : end - first == 1 ? 1 : weight(~i);
  run_at(c, c->s.reverse, 0);
  EACH(j, c->s.n) c->adjoints[j] = c->f->dx[j];
}

/* Central differences, extrapolated to step 0. Each output keeps the estimate that agrees best with its neighbours. */
static void extrapolate(const struct checker *c, double step) {
  for (int k = 0; k < STEPS; k++, step /= 2) {
    evaluate(c, step, c->above), evaluate(c, -step, c->below);
    EACH(i, c->s.m) {
      double *row = c->table + i * STEPS, estimate = (c->above[i] - c->below[i]) / (2 * step), factor = 4;
      double noise = EPSILON * (ABS(c->above[i]) + ABS(c->below[i])) / step;
      for (int order = 0; order < k; order++, factor *= 4) {
        double earlier = row[order], better = (factor * estimate - earlier) / (factor - 1);
        double doubt = ABS(better - earlier) + noise;
        if (doubt < c->doubts[i]) c->doubts[i] = doubt, c->slopes[i] = better;
        row[order] = estimate, estimate = better;
      }
      row[k] = estimate;
    }
  }
}

static bool is_settled(const struct checker *c) {
  EACH(i, c->s.m) if (!(c->doubts[i] <= TOLERANCE / 100 * ABS(c->slopes[i]) || c->slopes[i] == 0)) return false;
  return true;
}

/* Starts with smaller steps if the function bends too fast for the first, or is not finite there. */
static void take_differences(const struct checker *c) {
  EACH(i, c->s.m) c->doubts[i] = __builtin_inf(), c->slopes[i] = __builtin_nan("");
  double step = IS_SINGLE ? 0x1p-3 : 0x1p-6;
  for (int start = 0; start < (IS_SINGLE ? 2 : STARTS) && !is_settled(c); start++, step *= 0x1p-6) extrapolate(c, step);
}

/* Each input moves in proportion to its size. */
static void point_along(const struct checker *c, int64_t first, int64_t end) {
  EACH(j, c->s.n) c->direction[j] = j < first || j >= end ? 0 : weight(j) * (c->x[j] == 0 ? 1 : ABS(c->x[j]));
}

/* Only what exceeds the doubt counts. A NaN on either side is infinitely wrong. */
static void weigh(struct finding *worst, struct finding next, double size, double doubt) {
  double gap = ABS(next.found - next.wanted);
  next.error = gap <= doubt ? 0 : gap / size <= DBL_MAX ? gap / size : __builtin_inf();
  if (next.error > worst->error) *worst = next;
}

static double largest(int64_t count, const double *values) {
  double most = 0;
  EACH(i, count) most = ABS(values[i]) > most ? ABS(values[i]) : most;
  return most;
}

static void compare_forward(const struct checker *c, int64_t first, int64_t end, struct finding *worst) {
  run_forward(c), take_differences(c);
  // An output that should not move at all still shows the rounding of the terms that cancel in it.
  double rounding = 1000 * EPSILON * largest(c->s.m, c->slopes);
  EACH(i, c->s.m) {
    struct finding next = {0, c->tangents[i], c->slopes[i], i, first, end};
    weigh(worst, next, ABS(next.found) > ABS(next.wanted) ? ABS(next.found) : ABS(next.wanted), 10 * c->doubts[i] + rounding);
  }
}

/* The reverse sweep has run. Its reference is forward mode if that is there. */
static void compare_reverse(const struct checker *c, int64_t first, int64_t end, struct finding *worst) {
  if (c->s.forward) run_forward(c);
  else take_differences(c);
  struct finding next = {0, 0, 0, 0, first, end};
  double size = 0, doubt = 0, all = 0;
  EACH(j, c->s.n) all += ABS(c->adjoints[j] * c->x[j]);
  for (int64_t j = first; j < end; j++) next.found += c->adjoints[j] * c->direction[j];
  EACH(i, c->s.m) {
    if (c->seeds[i] == 0) continue;
    double term = c->seeds[i] * (c->s.forward ? c->tangents : c->slopes)[i];
    next.wanted += term, size += ABS(term), doubt += c->s.forward ? 0 : 10 * c->doubts[i];
  }
  doubt += all <= DBL_MAX ? 100 * EPSILON * all / c->s.n : 0;
  weigh(worst, next, size > ABS(next.found) ? size : ABS(next.found), doubt);
}

typedef void comparison(const struct checker *, int64_t first, int64_t end, struct finding *);

static struct finding worst_input(const struct checker *c, comparison *compare, int64_t first, int64_t end) {
  struct finding worst = {0};
  for (int64_t width = (end - first + GROUPS - 1) / GROUPS, at = first; at < end; at += width) {
    int64_t next = at + width < end ? at + width : end;
    point_along(c, at, next), compare(c, at, next, &worst);
  }
  if (worst.error <= TOLERANCE || worst.end - worst.first == 1) return worst;
  return worst_input(c, compare, worst.first, worst.end);
}

/* Halves the seeded outputs until one is left. */
static struct finding worst_output(const struct checker *c, struct finding worst) {
  point_along(c, worst.first, worst.end);
  for (int64_t low = 0, high = c->s.m; high - low > 1; worst.row = low) {
    struct finding halves[2] = {worst, worst};
    int64_t bounds[] = {low, (low + high) / 2, high};
    EACH(k, 2) halves[k].error = -1, run_reverse(c, bounds[k], bounds[k + 1]), compare_reverse(c, worst.first, worst.end, &halves[k]);
    bool is_upper = !(ABS(halves[1].found - halves[1].wanted) <= ABS(halves[0].found - halves[0].wanted)) && halves[0].error <= DBL_MAX;
    worst = halves[is_upper], low = bounds[is_upper], high = bounds[is_upper + 1];
  }
  if (c->s.m > 1) run_reverse(c, worst.row, worst.row + 1);
  int64_t row = worst.row;
  worst.error = -1, compare_reverse(c, worst.first, worst.end, &worst), worst.row = row;
  return worst;
}

static void report(const struct checker *c, struct finding f, const char *mode, const char *reference) {
  point_along(c, f.first, f.end);
  fflush(NULL);
  fprintf(stderr, "%s: warning: in %s, d output %lld / d input %lld is %.10g in %s mode, but %.10g %s\n", c->s.position,
          c->name, (long long)(f.row + c->s.is_fortran), (long long)(f.first + c->s.is_fortran),
          f.found / c->direction[f.first] + 0, mode, f.wanted / c->direction[f.first] + 0, reference);
}

/* Returns 0, or the largest relative error. Leaves the outputs as one call does. */
double ENTRY(checker, check)(const struct problem *s, const char *name) {
  check_counts(s, false);
  int64_t n = s->n, m = s->m;
  OWNED(close_map) struct map f = {.problem = s};
  struct checker c = {.s = *s, .f = &f, .name = name};
  double *all = ZEROS(s->position, double, 3 * n + (7 + STEPS) * m), *next = all;
  double **of_inputs[] = {&c.x, &c.direction, &c.adjoints};
  double **of_outputs[] = {&c.y, &c.seeds, &c.tangents, &c.slopes, &c.doubts, &c.above, &c.below};
  EACH(k, 3) *of_inputs[k] = next, next += n;
  EACH(k, 7) *of_outputs[k] = next, next += m;
  c.table = next;
  EACH(j, n) c.x[j] = s->x[j];
  EACH(i, m) c.y[i] = s->y[i];
  open_map(&f);
  start_run(&f, true);
  /* At other points the function may take other paths, so no run can repeat the answers of another. */
  f.watch.is_first = true;
  OWNED(free_reals) real *lane = NEW(s->position, real, f.length);
  use_shadows(&f, lane, false);

  struct finding forward = {0}, reverse = {0};
  if (s->forward) forward = worst_input(&c, compare_forward, 0, n);
  if (forward.error > TOLERANCE) report(&c, forward, "forward", "by differences"), c.s.forward = NULL;
  if (s->reverse) run_reverse(&c, 0, m), reverse = worst_input(&c, compare_reverse, 0, n);
  if (reverse.error > TOLERANCE)
    report(&c, worst_output(&c, reverse), "reverse", c.s.forward ? "in forward mode" : "by differences");
  evaluate(&c, 0, c.above);
  free(all);
  double error = forward.error > reverse.error ? forward.error : reverse.error;
  return error > TOLERANCE ? error : 0;
}
