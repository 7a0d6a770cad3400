/* Sparse Jacobians and Hessians: find the pattern, colour it, and evaluate eight colours a sweep.
 *
 * A pattern holds for the branches that were taken when it was found. So one more lane carries an irregular direction,
 * whose derivative must be the matrix times that direction. If it is not, the pattern is found again, and grows. */
#include "../../c-headers/adcc/sparse.h"
#include "../descriptor.h"
#include "colouring.h"
#include "index_sets.h"

enum { LINE = 64 };

/* The start of the one block that a matrix owns. */
struct plan {
  bool is_symmetric;
  size_t real_bytes;
  struct pattern pattern;
  struct colouring colours;
  real *probe, *lanes;
};

/* Fortran's type(ad_sparse), which has pointers to the arrays after the fields of C. */
struct fortran_sparse {
  struct ad_sparse matrix;
  char arrays[3][sizeof(descriptor) + sizeof(dimension)];
};

static struct pattern find_pattern(struct map *f) {
  const char *position = f->problem->position;
  OWNED(free_sets) struct index_sets sets = {.position = position, .inputs = f->n};
  OWNED(free_reals) real *lane = ZEROS(position, real, f->stride);
  use_shadows(f, lane, false);
  for (uint32_t set = 1; set <= f->n; set++) memcpy(&f->dx[set - 1], &set, sizeof set);
  run(f, f->problem->dependence, &sets);

  size_t count = 0, capacity = 0;
  struct pattern found = new_pattern(position, f->rows, f->n, 0);
  struct lister lister = lister_of(&sets);
  for (int row = 0; row < found.rows; found.start[++row] = count) {
    if (count + f->n > capacity)
      found.column = checked(position, realloc(found.column, (capacity = 2 * count + f->n) * sizeof(int)));
    uint32_t set;
    memcpy(&set, &f->dy[row], sizeof set);
    check_entries(position, count += list_members(&lister, set, found.column + count));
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
  plan->probe = carve(block, &used, f->n * sizeof(real));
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

/* Between 1 and 2, with no relation between neighbours that a stencil could cancel. */
static real irregular(uint64_t index) {
  uint64_t bits = (index + 1) * 0x9e3779b97f4a7c15u;
  bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15u;
  return 1 + (real)(bits >> 44) / (1 << 20);
}

static void adopt_pattern(struct ad_sparse *matrix, const struct map *f, struct pattern found) {
  struct plan plan = {f->is_gradient, sizeof(real), .pattern = found};
  int entries = entries_of(found), origin = f->problem->is_fortran;
  free(matrix->memory);
  char *block = checked(found.position, aligned_alloc(LINE, lay_out(NULL, &plan, matrix, f, entries)));
  lay_out(block, &plan, matrix, f, entries);
  for (int row = 0; row <= found.rows; row++) matrix->row_start[row] = (plan.pattern.start[row] = found.start[row]) + origin;
  for (int k = 0; k < entries; k++) matrix->column[k] = (plan.pattern.column[k] = found.column[k]) + origin;
  for (size_t j = 0; j < f->n; j++) plan.probe[j] = irregular(j);
  colour_pattern(found, f->is_gradient, &plan.colours);
  *(struct plan *)matrix->memory = plan;
  matrix->rows = found.rows, matrix->columns = found.columns, matrix->version++;
  if (f->problem->is_fortran) show_to_fortran((struct fortran_sparse *)matrix);
}

static bool is_in_sweep(int colour, int first) { return (unsigned)(colour - first) < LANES; }

/* Writes each shadow once, a stretch at a time while it is in the cache. `probe` goes into lane `probed`. */
static void seed(const struct map *map, real *shadows, const int *colours, size_t count, int first, const real *probe, int probed) {
  enum { STRETCH = 256 };
  const struct map f = *map;
  size_t skipped = (shadows - f.lanes) / f.step, length = f.n + f.outputs;
  for (size_t start = 0; start < length; start += STRETCH) {
    size_t end = start + STRETCH < length ? start + STRETCH : length;
    if (f.step == LANES) memset(f.lanes + place(&f, 0, start), 0, LANES * (end - start) * sizeof(real));
    else for (int lane = 0; lane < LANES; lane++) memset(f.lanes + place(&f, lane, start), 0, (end - start) * sizeof(real));
    for (size_t i = start > skipped ? start - skipped : 0; i < count && i + skipped < end; i++) {
      if (is_in_sweep(colours[i], first)) shadows[place(&f, colours[i] - first, i)] = 1;
      if (probe) shadows[place(&f, probed, i)] = probe[i];
    }
  }
}

/* Reads the entries that a forward sweep has found. After the last one, returns whether they explain the probe. */
INLINE static inline bool read_columns(const struct map *map, const struct plan *plan, int first, bool is_only, double *value) {
  const struct map f = *map;
  const struct pattern p = plan->pattern;
  const struct colouring colours = plan->colours;
  const real *probe = plan->probe;
  const double tolerance = sizeof(real) == sizeof(float) ? 1e-5 : 1e-11;
  bool holds = true, is_symmetric = plan->is_symmetric, is_last = is_in_sweep(colours.directions, first);
  for (int row = 0; row < p.rows; row++) {
    double product = 0, size = 0;
    int whole = colours.of_row[row];
    EACH_ENTRY(k, p, row) {
      int column = p.column[k], colour = whole == NO_COLOUR ? colours.of_column[column] : whole;
      if (is_only || (is_in_sweep(colour, first) && (whole == NO_COLOUR || is_symmetric)))
        value[k] = f.dy[place(&f, colour - first, whole == NO_COLOUR ? row : column)];
      if (!is_last) continue;
      double term = value[k] * probe[column];
      product += term, size += __builtin_fabs(term);
    }
    if (!is_last) continue;
    double error = product - f.dy[place(&f, colours.directions - first, row)];
    holds &= __builtin_isfinite(size) && __builtin_fabs(error) <= tolerance * size;
  }
  return holds;
}

/* Returns whether the pattern has proved to hold. */
static bool evaluate(struct map *f, const struct plan *plan, double *value) {
  struct pattern p = plan->pattern;
  struct colouring colours = plan->colours;
  for (int first = 0; first < colours.seeds; first += LANES) {
    use_lanes(f, plan->lanes, f->problem->reverse);
    seed(f, f->dy, colours.of_row, f->rows, first, NULL, 0);
    run(f, f->problem->reverse, NULL);
    for (int row = 0; row < p.rows; row++)
      if (is_in_sweep(colours.of_row[row], first))
        EACH_ENTRY(k, p, row) value[k] = f->dx[place(f, colours.of_row[row] - first, p.column[k])];
  }
  use_lanes(f, plan->lanes, f->problem->forward);
  for (int first = 0;; first += LANES) {
    bool is_last = is_in_sweep(colours.directions, first);
    seed(f, f->dx, colours.of_column, f->n, first, is_last ? plan->probe : NULL, colours.directions - first);
    run(f, f->problem->forward, NULL);
    /* The usual case gets a loop of its own, with no tests. */
    if (is_last && !first && !colours.seeds) return read_columns(f, plan, 0, true, value);
    bool holds = read_columns(f, plan, first, false, value);
    if (is_last) return holds;
  }
}

static double fill_matrix(const struct problem *problem, bool is_gradient) {
  OWNED(close_map) struct map f = open_map(problem, is_gradient, true);
  struct ad_sparse *matrix = problem->results;
  const struct plan *plan = matrix->memory;
  bool is_reused = plan && plan->is_symmetric == is_gradient && plan->real_bytes == sizeof(real) &&
                   (size_t)plan->pattern.rows == f.rows && (size_t)plan->pattern.columns == f.n;
  if (!is_reused || !evaluate(&f, plan, matrix->value)) {
    struct pattern found = find_pattern(&f), whole = is_reused ? unite(found, plan->pattern) : found;
    /* Rounding alone can fail the check. */
    bool is_new = !is_reused || entries_of(whole) > entries_of(plan->pattern);
    if (is_reused) free_pattern(found);
    if (is_new) adopt_pattern(matrix, &f, whole);
    free_pattern(whole);
    if (is_new) evaluate(&f, matrix->memory, matrix->value);
  }
  return value_of(&f);
}

void ENTRY(sparse, free)(struct fortran_sparse *shown) { ad_sparse_free(&shown->matrix), show_to_fortran(shown); }

double ENTRY(sparse, jacobian)(const struct problem *p) { return fill_matrix(p, false); }
double ENTRY(sparse, hessian)(const struct problem *p) { return fill_matrix(p, true); }
