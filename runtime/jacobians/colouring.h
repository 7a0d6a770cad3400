/* Which columns can share a direction, and which rows a seed.
 *
 * Columns that meet in no row share a colour. A long row would give each of its columns a colour of its own, so the
 * rows beyond some length are found whole instead: in a Jacobian by reverse sweeps, and in a Hessian as the column that
 * mirrors them. An arrow then takes a few sweeps, however large it is. */
#pragma once
#include "pattern.h"
#include "problem.h"

enum { NO_COLOUR = -1 };

struct colouring {
  int directions, seeds; /* how many forward and reverse lanes it takes */
  int *of_column;
  int *of_row; /* the lane that finds the whole row, or NO_COLOUR */
};

/* Gives each column that has entries, and no colour yet, the least one from `first` on that its rows leave free.
 * Returns the count of colours. */
SHARED int colour_columns(struct pattern by_rows, int *colour, int first) {
  struct pattern by_columns = transpose(by_rows);
  int count = first, *taken_for = ZEROS(by_rows.position, int, by_rows.columns + 1) + 1;
  for (int j = 0; j < by_rows.columns; j++) {
    if (colour[j] != NO_COLOUR || !length_of(by_columns, j)) continue;
    EACH_ENTRY(k, by_columns, j) EACH_ENTRY(other, by_rows, by_columns.column[k]) taken_for[colour[by_rows.column[other]]] = j + 1;
    for (colour[j] = first; taken_for[colour[j]] == j + 1;) colour[j]++;
    if (colour[j] >= count) count = colour[j] + 1;
  }
  free(taken_for - 1), free_pattern(by_columns);
  return count;
}

/* A lower bound on the cost, if the rows that are longer than the limit are found whole. */
SHARED size_t cost_with_limit(struct pattern p, int limit, bool is_symmetric) {
  int longest = 0, whole = 0, deepest = 0, *depth = ZEROS(p.position, int, p.columns);
  for (int row = 0; row < p.rows; row++) {
    int length = length_of(p, row);
    if (length <= limit) {
      longest = length > longest ? length : longest;
      continue;
    }
    whole++;
    EACH_ENTRY(k, p, row) if (++depth[p.column[k]] > deepest) deepest++;
  }
  free(depth);
  return is_symmetric ? cost_of((size_t)longest + whole, 0) : cost_of(longest ?: 1, deepest);
}

SHARED int best_limit(struct pattern p, bool is_symmetric) {
  int best = 0;
  for (int row = 0; row < p.rows; row++) best = length_of(p, row) > best ? length_of(p, row) : best;
  size_t least = cost_of(best, 0);
  for (int limit = best / 2; least > 1 && limit >= LANES / 2; limit /= 2) {
    size_t cost = cost_with_limit(p, limit, is_symmetric);
    if (cost < least) least = cost, best = limit;
  }
  return best;
}

/* Fills in the arrays of `c`, and its counts. */
SHARED void colour_pattern(struct pattern p, bool is_symmetric, struct colouring *c) {
  int limit = best_limit(p, is_symmetric), mirrored = 0;
  for (int j = 0; j < p.columns; j++) c->of_column[j] = NO_COLOUR;
  for (int row = 0; row < p.rows; row++) {
    c->of_row[row] = NO_COLOUR;
    if (is_symmetric && length_of(p, row) > limit) c->of_row[row] = c->of_column[row] = mirrored++;
  }
  struct pattern rows = select_rows(p, limit, false);
  c->directions = colour_columns(rows, c->of_column, mirrored), c->seeds = 0;
  bool needs_seeds = !is_symmetric && entries_of(rows) < entries_of(p);
  free_pattern(rows);
  if (!needs_seeds) return;
  struct pattern long_rows = select_rows(p, limit, true), as_columns = transpose(long_rows);
  c->seeds = colour_columns(as_columns, c->of_row, 0);
  free_pattern(long_rows), free_pattern(as_columns);
}
