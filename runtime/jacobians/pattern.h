/* Sparsity patterns in compressed rows. Each operation takes time in proportion to the entries. */
#pragma once
#include "memory.h"

struct pattern {
  const char *position;
  int rows, columns;
  int *start, *column;
};

#define EACH_ENTRY(k, pattern, row) for (int k = (pattern).start[row], k##_end = (pattern).start[row + 1]; k < k##_end; k++)

SHARED int entries_of(struct pattern p) { return p.start[p.rows]; }
SHARED int length_of(struct pattern p, int row) { return p.start[row + 1] - p.start[row]; }
SHARED void free_pattern(struct pattern p) { free(p.start), free(p.column); }

SHARED void check_entries(const char *position, size_t entries) {
  if (entries >= INT32_MAX) fail(position, "the matrix has more entries than an int can count");
}

SHARED struct pattern new_pattern(const char *position, int rows, int columns, size_t entries) {
  check_entries(position, entries);
  return (struct pattern){position, rows, columns, ZEROS(position, int, rows + 1), NEW(position, int, entries)};
}

/* The rows of the result are sorted, even if those of `p` are not. */
SHARED struct pattern transpose(struct pattern p) {
  struct pattern t = new_pattern(p.position, p.columns, p.rows, entries_of(p));
  for (int k = 0, entries = entries_of(p); k < entries; k++) t.start[p.column[k] + 2]++;
  for (int row = 0; row < t.rows; row++) t.start[row + 2] += t.start[row + 1];
  for (int row = 0; row < p.rows; row++) EACH_ENTRY(k, p, row) t.column[t.start[p.column[k] + 1]++] = row;
  return t;
}

/* Of two patterns with sorted rows. */
SHARED struct pattern unite(struct pattern a, struct pattern b) {
  struct pattern both = new_pattern(a.position, a.rows, a.columns, (size_t)entries_of(a) + entries_of(b));
  for (int row = 0, i = 0, j = 0, count = 0; row < a.rows; both.start[++row] = count)
    while (i < a.start[row + 1] || j < b.start[row + 1]) {
      int from_a = i < a.start[row + 1] ? a.column[i] : INT32_MAX, from_b = j < b.start[row + 1] ? b.column[j] : INT32_MAX;
      both.column[count++] = from_a < from_b ? from_a : from_b, i += from_a <= from_b, j += from_b <= from_a;
    }
  return both;
}

/* Empties the rows that are longer than the limit, or the others. */
SHARED struct pattern select_rows(struct pattern p, int limit, bool keeps_longer) {
  struct pattern kept = new_pattern(p.position, p.rows, p.columns, entries_of(p));
  for (int row = 0, count = 0; row < p.rows; kept.start[++row] = count)
    if ((length_of(p, row) > limit) == keeps_longer) EACH_ENTRY(k, p, row) kept.column[count++] = p.column[k];
  return kept;
}
