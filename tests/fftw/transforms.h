// Every kind of transform, in ranks 1 to 3, alone and repeated with gaps, in place and not, by its own arrays and by new
// ones. A transform is linear, so the library itself gives the truth. The includer defines `real` and X(name).
#include "../case.h"
#include <fftw3.h>

enum { FORWARD = 11, BACKWARD, TO_HALF, FROM_HALF, KINDS };
enum { SIDE = 1200, SIZE = 2 * SIDE };
struct form { int kind, rank, n[3], many, is_in_place, is_new; };

static X(plan) plan_of(const struct form *t, real *in, real *out) {
  int whole[3], half[3], padded[3], of_whole = 1, of_half = 1;
  for (int i = 0; i < t->rank; i++) {
    int is_last = i == t->rank - 1;
    half[i] = is_last ? t->n[i] / 2 + 1 : t->n[i], padded[i] = is_last ? 2 * half[i] : t->n[i], whole[i] = t->n[i];
    of_whole *= whole[i], of_half *= half[i];
  }
  X(r2r_kind) kinds[] = {t->kind, (t->kind + 3) % 11, (t->kind + 7) % 11};
  X(complex) *from = (X(complex) *)in, *to = (X(complex) *)out;
  int many = t->many, step = t->is_in_place ? many : 1, apart = t->is_in_place ? 1 : of_whole + 1;
  switch (t->kind) {
  case FORWARD:
  case BACKWARD:
    return X(plan_many_dft)(t->rank, t->n, many, from, NULL, many, 1, to, NULL, step, apart, t->kind == FORWARD ? -1 : 1, FFTW_ESTIMATE);
  case TO_HALF: return X(plan_many_dft_r2c)(t->rank, t->n, many, in, padded, 1, 2 * of_half, to, half, 1, of_half, FFTW_ESTIMATE);
  case FROM_HALF: return X(plan_many_dft_c2r)(t->rank, t->n, many, from, half, 1, of_half, out, padded, 1, 2 * of_half, FFTW_ESTIMATE);
  default: return X(plan_many_r2r)(t->rank, t->n, many, in, NULL, many, 1, out, NULL, step, apart, kinds, FFTW_ESTIMATE | FFTW_UNALIGNED);
  }
}

// What a transform to reals leaves in its input, or in the padding of its rows, is no result.
static int counts(const struct form *t, int i) {
  int n = t->n[t->rank - 1];
  return t->kind != FROM_HALF || !t->is_in_place || i % (2 * (n / 2 + 1)) < n;
}

static void transform(const struct form *t, const real *x, real *y) {
  real *planned = X(alloc_real)(SIZE), *other = X(malloc)(SIZE * sizeof *other), *in = t->is_new ? other : planned;
  X(plan) plan = plan_of(t, planned, planned + (t->is_in_place ? 0 : SIDE));
  real *out = in + (t->is_in_place ? 0 : SIDE);
  memcpy(in, x, SIZE * sizeof *x);
  if (!t->is_new) X(execute)(plan);
  else if (t->kind == TO_HALF) X(execute_dft_r2c)(plan, in, (X(complex) *)out);
  else if (t->kind == FROM_HALF) X(execute_dft_c2r)(plan, (X(complex) *)in, out);
  else if (t->kind >= FORWARD) X(execute_dft)(plan, (X(complex) *)in, (X(complex) *)out);
  else X(execute_r2r)(plan, in, out);
  X(destroy_plan)(plan);
  for (int i = 0; i < SIDE; i++) y[i] = counts(t, i) ? out[i] : 0;
  X(free)(planned), X(free)(other);
}

static real x[SIZE], direction[SIZE];

static double energy(const struct form *t, const real *x) {
  real y[SIDE];
  double sum = 0;
  transform(t, x, y);
  for (int i = 0; i < SIDE; i++) sum += (1 + i % 5) * y[i] * y[i] / 2;
  return sum / SIDE;
}

static double by_forward(const struct form *t, const real *x) { return __ad_forward(energy, t, AD_WRT(x, direction)); }

static double by_reverse(const struct form *t, const real *x) {
  real dx[SIZE] = {0};
  double slope = 0;
  __ad_reverse(energy, t, AD_WRT(x, dx));
  for (int i = 0; i < SIZE; i++) slope += dx[i] * direction[i];
  return slope;
}

static void check(const struct form *t) {
  char where[80];
  snprintf(where, sizeof where, "kind %d, rank %d, last %d, %d times, in place %d, new %d", t->kind, t->rank, t->n[t->rank - 1],
           t->many, t->is_in_place, t->is_new);
  real y[SIDE], dy[SIDE];
  double slope = 0, tolerance = sizeof(real) == 4 ? 1e-4 : 1e-12;
  transform(t, x, y), transform(t, direction, dy);
  for (int i = 0; i < SIDE; i++) slope += (1.0 + i % 5) * y[i] * dy[i] / SIDE;
  expect(where, "forward", by_forward(t, x), slope, tolerance);
  expect(where, "reverse", by_reverse(t, x), slope, tolerance);
#ifdef NESTED
  real dx[SIZE] = {0};
  double twice = 0;
  __ad_reverse(by_forward, t, AD_WRT(x, dx));
  for (int i = 0; i < SIZE; i++) twice += dx[i] * direction[i];
  expect(where, "reverse over forward", twice, 2 * energy(t, direction), tolerance);
  expect(where, "forward over reverse", __ad_forward(by_reverse, t, AD_WRT(x, direction)), twice, tolerance);
#endif
}

int main(void) {
  static const int lengths[][3] = {{1}, {2}, {7}, {64}, {4, 5}, {5, 6}, {3, 1}, {2, 3, 4}};
  for (int i = 0; i < SIZE; i++) x[i] = sin(i * i), direction[i] = cos(3.0 * i * i);
  for (int kind = 0; kind < KINDS; kind++)
    for (int size = 0; size < 8; size++)
      for (int bits = 0; bits < 8; bits++) {
        const int *n = lengths[size];
        struct form t = {kind, 1 + !!n[1] + !!n[2], {n[0], n[1], n[2]}, bits & 1 ? 3 : 1, bits >> 1 & 1, bits >> 2};
        int has_one = n[0] == 1 || n[1] == 1;
        // REDFT00 needs two points.
        if (!has_one || kind >= FORWARD || (kind + (n[1] ? 3 : 0)) % 11 != FFTW_REDFT00) check(&t);
      }
  return failures != 0;
}
