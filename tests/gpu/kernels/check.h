// Checks each kernel's adjoint and tangent against differences of the kernel. The includer defines `launch`.
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { N = 90, BLOCKS = 3, THREADS = 32 };

// Runs a kernel on `count` arrays of N, in blocks with this many rows.
static void launch(const char *name, int rows, double **arrays, int count);

static int failures;

static void expect(const char *name, int index, double got, double want) {
  if (!(fabs(got - want) <= 1e-6 * fmax(1, fabs(want))) && failures++ < 20) printf("FAIL %s[%d]: %.12g, not %.12g\n", name, index, got, want);
}

static void check(const char *name, int rows) {
  double x[N], y[N] = {0}, dx[N], dy[N], direction[N], seeds[N], adjoint[N] = {0}, tangent[N] = {0}, value[N] = {0};
  for (int i = 0; i < N; i++) x[i] = 0.3 + fmod(0.618 * i, 0.9), direction[i] = sin(3.0 * i), seeds[i] = cos(2.0 * i);
  launch(name, rows, (double *[]){x, value}, 2);
  for (int i = 0; i < N; i++) {
    double above[N] = {0}, below[N] = {0}, kept = x[i], step = 1e-5;
    x[i] = kept + step, launch(name, rows, (double *[]){x, above}, 2);
    x[i] = kept - step, launch(name, rows, (double *[]){x, below}, 2);
    x[i] = kept;
    for (int j = 0; j < N; j++) {
      double slope = (above[j] - below[j]) / (2 * step);
      adjoint[i] += slope * seeds[j], tangent[j] += slope * direction[i];
    }
  }
  char full[64];
  snprintf(full, sizeof full, "%s_reverse", name);
  memcpy(dx, direction, sizeof dx), memcpy(dy, seeds, sizeof dy);
  launch(full, rows, (double *[]){x, dx, y, dy}, 4);
  for (int i = 0; i < N; i++) expect(full, i, dx[i], direction[i] + adjoint[i]), expect(full, i, y[i], value[i]);

  snprintf(full, sizeof full, "%s_forward", name);
  memset(y, 0, sizeof y), memset(dy, 0, sizeof dy);
  launch(full, rows, (double *[]){x, direction, y, dy}, 4);
  for (int i = 0; i < N; i++) expect(full, i, dy[i], tangent[i]), expect(full, i, y[i], value[i]);
}

// The names of further kernels end in null.
static void check_all(char **further) {
  check("pointwise", 1), check("gather", 1), check("reduce", 1), check("total", 1), check("stencil", 1);
  check("tiles", 4), check("local", 1), check("strided", 1), check("march", 1);
  while (*further) check(*further++, 1);
}
