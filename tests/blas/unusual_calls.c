// Calls at the edge of the routines' contracts.
// flags: -lopenblas
#include "case.h"
#include <cblas.h>

void dgesv_(int *, int *, double *, int *, int *, double *, int *, int *);
void dsyev_(const char *, const char *, int *, double *, int *, double *, double *, int *, int *, size_t, size_t);
void dgesvd_(const char *, const char *, int *, int *, double *, int *, double *, double *, int *, double *, int *, double *,
             int *, int *, size_t, size_t);
static int none = 0, one = 1, two = 2, info;

static double overlapping(const double *x) {
  double shifted[4] = {x[0], x[1], x[2], x[3]}, filled[4] = {x[1], x[0], x[2], x[3]};
  cblas_dcopy(3, shifted + 1, 1, shifted, 1);
  cblas_dcopy(4, filled, 0, filled, 1);
  return shifted[0] + 2 * shifted[1] + 3 * shifted[2] + 5 * shifted[3] + 7 * filled[0] * filled[3];
}

// The program asks how much room the right vectors alone need.
static double right_vectors(const double *x) {
  enum { ROWS = 300 };
  int rows = ROWS, room = -1;
  double a[2 * ROWS], values[2], left[1], right[4], work[2000];
  for (int i = 0; i < ROWS; i++) a[i] = x[0] * sin(i) / 8, a[ROWS + i] = (x[1] * cos(i) + sin(i)) / 8;
  dgesvd_("N", "S", &rows, &two, a, &rows, values, left, &one, right, &two, work, &room, &info, 1, 1);
  room = work[0];
  dgesvd_("N", "S", &rows, &two, a, &rows, values, left, &one, right, &two, work, &room, &info, 1, 1);
  return values[0] + right[0] * right[0];
}

static double last_pivot(double x) {
  double a[4] = {x, 2, 3, 5}, b[2] = {0};
  int pivots[2];
  return dgesv_(&two, &none, a, &two, pivots, b, &two, &info), a[3];
}

// The two values are equal at 0, and no vectors are asked for.
static double largest(double x, int is_singular) {
  double a[4] = {1 + 2 * x, x, x, 1}, values[2], unused[1], work[64];
  int room = 64;
  if (!is_singular) return dsyev_("N", "L", &two, a, &two, values, work, &room, &info, 1, 1), values[1];
  return dgesvd_("N", "N", &two, &two, a, &two, values, unused, &one, unused, &one, work, &room, &info, 1, 1), values[0];
}

REQUESTS(overlapping)
REQUESTS(right_vectors)
int main(void) {
  CHECK(overlapping, 4, AT(1, 2, 3, 4), GRADIENT(0, 29, 2, 8));
  CHECK(right_vectors, 2, AT(1.5, 0.7));
  expect("gesv", "slope", __ad_forward(last_pivot, AD_WRT(4.0, 1.0)), 6.0 / 16, 1e-12);
  for (int i = 0; i < 2; i++) expect("largest", "slope", __ad_forward(largest, AD_WRT(0.0, 1.0), i), 1 + sqrt(2), 1e-9);
  return failures != 0;
}
