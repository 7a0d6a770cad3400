// An array rule meets arrays on the stack, on the heap and in unmarked memory, that are constant, overwritten later,
// freed, or both input and output.
#include "solve.h"

static void fill(double *a, const double *x) { a[0] = 3 + x[0], a[1] = x[1] * x[2], a[2] = sin(x[0]), a[3] = 4; }

static double plain(const double *x) {
  double a[4], y[2];
  fill(a, x);
  solve(2, a, x + 1, y);
  return y[0] * y[1];
}

static double overwritten(const double *x) {
  double *a = malloc(4 * sizeof *a), *y = malloc(2 * sizeof *y), u[2] = {x[0], 1};
  for (int step = 0; step < 3; step++) {
    fill(a, x);
    a[3] += u[0];
    solve(2, a, u, y);
    u[0] = y[0] + x[2], u[1] = y[1] * y[0], y[0] = 7;
  }
  free(a), free(y);
  return u[0] + u[1];
}

static double freed(const double *x) {
  double *a = malloc(4 * sizeof *a), y[2];
  fill(a, x);
  solve(2, a, x, y);
  free(a);
  return y[0] * y[1];
}

static double in_place(const double *x) {
  double a[4], u[2] = {x[0], x[1] * x[2]};
  fill(a, x);
  solve(2, a, u, u);
  solve(2, a, u, u);
  return u[0] * u[1];
}

static const double fixed[4] = {2, 1, -1, 3};
static double constant_then_active(const double *x) {
  double y[2] = {x[0], x[1]}, z[2], a[4], total = y[0] * y[1];
  solve(2, fixed, fixed, y);
  solve(2, fixed, x, z);
  fill(a, x);
  for (int k = 0; k < 2; k++) total += y[k] * z[k], solve(2, k ? a : fixed, z, y);
  return total + y[0];
}

// The arrays lie across the end of a page of the map.
static double *work;
static double unmarked(const double *x) {
  double *a = work - 1, *u = work + 3;
  fill(a, x);
  u[0] = x[0], u[1] = x[2];
  solve(2, a, u, u + 1);
  solve(2, a, u + 1, a + 2);
  return a[2] * a[3] * u[0] + u[2];
}

static void into_marked(const double *x, double *y) { solve(2, fixed, x, y); }

REQUESTS(plain) REQUESTS(overwritten) REQUESTS(freed) REQUESTS(in_place) REQUESTS(constant_then_active)
REQUESTS(unmarked)

int main(void) {
  work = (double *)aligned_alloc(4096, 8192) + 512;
  CHECK(plain, 3, AT(0.5, 0.7, -0.4));
  EXPECT(reverse_calls, 2);
  EXPECT(forward_calls, 4);
  CHECK(overwritten, 3, AT(0.5, 0.7, -0.4));
  CHECK(freed, 3, AT(0.5, 0.7, -0.4));
  CHECK(in_place, 3, AT(0.5, 0.7, -0.4));
  CHECK(constant_then_active, 3, AT(0.5, 0.7, -0.4));
  CHECK(unmarked, 3, AT(0.5, 0.7, -0.4));

  double x[2] = {1, 2}, dx[2] = {0, 0}, y[2], dy[2] = {7, 0};
  __ad_reverse(into_marked, AD_WRT(x, dx), AD_WRT(y, dy));
  EXPECT(dx[0], 3);
  EXPECT(dx[1], -1);
  EXPECT(dy[0], 0);
  return failures != 0;
}
