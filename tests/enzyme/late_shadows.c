// Null shadows in a first half, for arrays whose lengths only the run shows. Inputs change before the second half, and a
// pointer with runtime activity is constant where it is its own shadow.
#include "case.h"

extern int enzyme_nofree, enzyme_runtime_activity, enzyme_const;
void *__enzyme_augmentfwd(void *, ...);
void __enzyme_reverse(void *, ...);

static int calls;
static void model(double *y, const double *x, int n) {
  for (int i = 0; i < n; i++) y[i] += x[i - 1] * x[i];
  calls++;
}

NOINLINE static void *first_half(double *y, double *x, int n) { return __enzyme_augmentfwd(model, y, NULL, x, NULL, n); }

static void scale(double *x, double *weight) { *x *= *weight; }
NOINLINE static void both_halves(double *x, double *dx, double *weight, double *dweight) {
  void *tape = __enzyme_augmentfwd(scale, enzyme_runtime_activity, x, dx, weight, dweight);
  __enzyme_reverse(scale, enzyme_runtime_activity, x, dx, weight, dweight, tape);
}

int main(void) {
  enum { N = 1000 };
  double *x = malloc((N + 1) * sizeof *x), *y = calloc(N, sizeof *y), *dx = calloc(N + 1, sizeof *x), *dy = calloc(N, sizeof *y);
  for (int i = 0; i <= N; i++) x[i] = i + 1;
  void *tape = first_half(y, x + 1, N);
  EXPECT(calls, 1);
  EXPECT(y[2], 12);
  x[1] = -7, dy[0] = 1;
  __enzyme_reverse(model, enzyme_nofree, y, dy, x + 1, dx + 1, N, tape);
  dy[0] = 0, dy[N - 1] = 2;
  __enzyme_reverse(model, y, dy, x + 1, dx + 1, N, tape);
  EXPECT(dx[0], 2);
  EXPECT(dx[1], 1);
  EXPECT(dx[N], 2 * N);
  free(x), free(y), free(dx), free(dy);

  double value = 2, seed = 1, weight = 5;
  both_halves(&value, &seed, &weight, &weight);
  EXPECT(seed, 5);
  EXPECT(weight, 5);
  return failures != 0;
}
