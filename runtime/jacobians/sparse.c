/* Sparse Jacobians and Hessians: find the pattern, colour it, and evaluate eight colours a sweep.
 *
 * A pattern follows from the sums that the function makes of its inputs, whatever their values. So each call first takes
 * a checksum of those sums, and finds the pattern again if it is not that of the last call. The pattern only grows. */
#include "../../c-headers/adcc/sparse.h"
#include "../descriptor.h"
#include "colouring.h"
#include "index_sets.h"

enum { LINE = 64 };

/* The start of the one block that a matrix owns. */
struct plan {
  bool is_symmetric;
  size_t real_bytes, lane_reals;
  uint64_t checksum;
  struct pattern pattern;
  struct colouring colours;
  real *lanes;
};

/* Fortran's type(ad_sparse), which has pointers to the arrays after the fields of C. */
struct fortran_sparse {
  struct ad_sparse matrix;
  char arrays[3][sizeof(descriptor) + sizeof(dimension)];
};

/* `lane` has room for one. Leaves the set of each row in its shadow. */
static void follow_sets(struct map *f, real *lane, struct index_sets *sets) {
  memset(lane, 0, f->length * sizeof *lane);
  use_shadows(f, lane, false);
  for (uint32_t set = 1; set <= f->n; set++) memcpy(&f->dx[set - 1], &set, sizeof set);
  run(f, f->problem->dependence, sets, false);
}

static uint32_t set_of(const struct map *f, size_t row) {
  uint32_t set;
  return memcpy(&set, &f->dy[row], sizeof set), set;
}

static uint64_t checksum_of(struct map *f, real *lane) {
  struct index_sets sets = {.inputs = f->n, .only_counts = true};
  follow_sets(f, lane, &sets);
  for (size_t row = 0; row < f->rows; row++) sets.checksum = extended(sets.checksum, row, set_of(f, row));
  return sets.checksum;
}

static struct pattern find_pattern(struct map *f, real *lane) {
  const char *position = f->problem->position;
  OWNED(free_sets) struct index_sets sets = {.position = position, .inputs = f->n};
  follow_sets(f, lane, &sets);

  size_t count = 0, capacity = 0;
  struct pattern found = new_pattern(position, f->rows, f->n, 0);
  struct lister lister = lister_of(&sets);
  for (int row = 0; row < found.rows; found.start[++row] = count) {
    if (count + f->n > capacity)
      found.column = checked(position, realloc(found.column, (capacity = 2 * count + f->n) * sizeof(int)));
    check_entries(position, count += list_members(&lister, set_of(f, row), found.column + count));
  }
  free(lister.seen), free(lister.pending);

  struct pattern mirrored = transpose(found);
  free_pattern(found);
  struct pattern sorted = transpose(mirrored), whole = f->is_gradient ? unite(sorted, mirrored) : sorted;
  if (f->is_gradient) free_pattern(sorted);
  free_pattern(mirrored);
  return whole;
}

/* Takes room for an array from a block, or only counts it if there is no block yet. */
static void *carve(char *block, size_t *used, size_t bytes) {
  size_t start = *used;
  *used += (bytes + LINE - 1) & -LINE;
  return block ? block + start : NULL;
}

static size_t lay_out(char *block, struct plan *plan, struct ad_sparse *matrix, const struct map *f, size_t entries) {
  size_t used = 0, starts = (f->rows + 1) * sizeof(int), columns = entries * sizeof(int);
  matrix->memory = carve(block, &used, sizeof *plan);
  matrix->value = carve(block, &used, entries * sizeof(double));
  matrix->row_start = plan->pattern.start = carve(block, &used, starts);
  matrix->column = plan->pattern.column = carve(block, &used, columns);
  if (f->problem->is_fortran) matrix->row_start = carve(block, &used, starts), matrix->column = carve(block, &used, columns);
  plan->colours.of_column = carve(block, &used, f->n * sizeof(int));
  plan->colours.of_row = carve(block, &used, f->rows * sizeof(int));
  plan->lanes = carve(block, &used, LANES * f->stride * sizeof(real));
  return used;
}

static void show_to_fortran(struct fortran_sparse *shown) {
  struct ad_sparse *matrix = &shown->matrix;
  int64_t entries = matrix->memory ? matrix->row_start[matrix->rows] - 1 : 0, extents[] = {matrix->rows + 1, entries, entries};
  void *arrays[] = {matrix->row_start, matrix->column, matrix->value};
  for (int i = 0; i < 3; i++) {
    descriptor *array = (descriptor *)shown->arrays[i];
    array->base = arrays[i], array->dim[0] = (dimension){1, extents[i], array->bytes};
  }
}

static void adopt_pattern(struct ad_sparse *matrix, const struct map *f, struct pattern found) {
  struct plan plan = {f->is_gradient, sizeof(real), f->stride, .pattern = found};
  int entries = entries_of(found), origin = f->problem->is_fortran;
  free(matrix->memory);
  char *block = checked(found.position, aligned_alloc(LINE, lay_out(NULL, &plan, matrix, f, entries)));
  lay_out(block, &plan, matrix, f, entries);
  for (int row = 0; row <= found.rows; row++) matrix->row_start[row] = (plan.pattern.start[row] = found.start[row]) + origin;
  for (int k = 0; k < entries; k++) matrix->column[k] = (plan.pattern.column[k] = found.column[k]) + origin;
  colour_pattern(found, f->is_gradient, &plan.colours);
  *(struct plan *)matrix->memory = plan;
  matrix->rows = found.rows, matrix->columns = found.columns, matrix->version++;
  if (f->problem->is_fortran) show_to_fortran((struct fortran_sparse *)matrix);
}

static bool is_in_sweep(int colour, int first) { return (unsigned)(colour - first) < LANES; }

/* Writes each shadow once, a stretch at a time while it is in the cache. */
static void seed(const struct map *map, real *shadows, const int *colours, size_t count, int first) {
  enum { STRETCH = 256 };
  const struct map f = *map;
  size_t skipped = (shadows - f.lanes) / f.step;
  for (size_t start = 0; start < f.length; start += STRETCH) {
    size_t end = least(start + STRETCH, f.length);
    if (f.step == LANES) memset(f.lanes + place(&f, 0, start), 0, LANES * (end - start) * sizeof(real));
    else for (int lane = 0; lane < LANES; lane++) memset(f.lanes + place(&f, lane, start), 0, (end - start) * sizeof(real));
    for (size_t i = start > skipped ? start - skipped : 0; i < count && i + skipped < end; i++)
      if (is_in_sweep(colours[i], first)) shadows[place(&f, colours[i] - first, i)] = 1;
  }
}

/* Reads the entries that a forward sweep has found. */
INLINE static inline void read_columns(const struct map *map, const struct plan *plan, int first, bool is_only, double *value) {
  const struct map f = *map;
  const struct pattern p = plan->pattern;
  const struct colouring colours = plan->colours;
  bool is_symmetric = plan->is_symmetric;
  for (int row = 0; row < p.rows; row++) {
    int whole = colours.of_row[row];
    EACH_ENTRY(k, p, row) {
      int column = p.column[k], colour = whole == NO_COLOUR ? colours.of_column[column] : whole;
      if (is_only || (is_in_sweep(colour, first) && (whole == NO_COLOUR || is_symmetric)))
        value[k] = f.dy[place(&f, colour - first, whole == NO_COLOUR ? row : column)];
    }
  }
}

static void evaluate(struct map *f, const struct plan *plan, real *lanes, double *value) {
  struct pattern p = plan->pattern;
  struct colouring colours = plan->colours;
  for (int first = 0; first < colours.seeds; first += LANES) {
    use_lanes(f, lanes, f->problem->reverse);
    seed(f, f->dy, colours.of_row, f->rows, first);
    run(f, f->problem->reverse, NULL, false);
    for (int row = 0; row < p.rows; row++)
      if (is_in_sweep(colours.of_row[row], first))
        EACH_ENTRY(k, p, row) value[k] = f->dx[place(f, colours.of_row[row] - first, p.column[k])];
  }
  use_lanes(f, lanes, f->problem->forward);
  for (int first = 0; first < colours.directions || !first; first += LANES) {
    bool is_last = first + LANES >= colours.directions;
    seed(f, f->dx, colours.of_column, f->n, first);
    run(f, f->problem->forward, NULL, is_last);
    /* The usual case gets a loop of its own, with no tests. */
    if (is_last && !first && !colours.seeds) read_columns(f, plan, 0, true, value);
    else read_columns(f, plan, first, false, value);
  }
}

static double fill_matrix(const struct problem *problem, bool is_gradient) {
  check_counts(problem, is_gradient);
  OWNED(close_map) struct map f = {.problem = problem, .is_gradient = is_gradient};
  open_map(&f);
  test_repetition(&f, problem->forward);
  struct ad_sparse *matrix = problem->results;
  struct plan *plan = matrix->memory;
  bool is_reused = plan && plan->is_symmetric == is_gradient && plan->real_bytes == sizeof(real) &&
                   (size_t)plan->pattern.rows == f.rows && (size_t)plan->pattern.columns == f.n;
  /* The function may reach further than it did, and the arrays must not move for that. */
  OWNED(free_reals) real *own = is_reused && f.stride <= plan->lane_reals ? NULL : NEW(problem->position, real, LANES * f.stride);
  uint64_t checksum = checksum_of(&f, own ?: plan->lanes);
  if (!is_reused || checksum != plan->checksum) {
    struct pattern found = find_pattern(&f, own ?: plan->lanes), whole = is_reused ? unite(found, plan->pattern) : found;
    bool is_new = !is_reused || entries_of(whole) > entries_of(plan->pattern);
    if (is_reused) free_pattern(found);
    if (is_new) adopt_pattern(matrix, &f, whole);
    free_pattern(whole);
    plan = matrix->memory, plan->checksum = checksum;
  }
  evaluate(&f, plan, f.stride <= plan->lane_reals ? plan->lanes : own, matrix->value);
  return value_of(&f);
}

void ENTRY(sparse, free)(struct fortran_sparse *shown) { ad_sparse_free(&shown->matrix), show_to_fortran(shown); }

double ENTRY(sparse, jacobian)(const struct problem *p) { return fill_matrix(p, false); }
double ENTRY(sparse, hessian)(const struct problem *p) { return fill_matrix(p, true); }
