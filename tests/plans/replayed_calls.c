// Time loops that call functions with frames of their own, allocate, hand blocks from step to step and print, and
// several loops in one request. Each tape would be far above the budget.
// flags: --ad-memory=64K
// opt: -O0 -O2 "-O2 --ad-plan=store-all" "-O1 -fsanitize=address"
#include "case.h"

static volatile int size = 24, steps = 600;
static FILE *log_file;

// Recursion keeps it from being inlined.
static void relax(double *u, int n, double gain, int depth) {
  double edge[2] = {u[0], u[n - 1]}, *flux = malloc(n * sizeof *flux);
  for (int i = 1; i < n; i++) flux[i] = gain * sin(u[i] - u[i - 1]);
  for (int i = 1; i < n - 1; i++) u[i] += flux[i + 1] - flux[i];
  free(flux);
  if (depth > 0) relax(edge, 2, gain, 0), relax(u, n, gain * edge[0] * edge[1] / 9, depth - 1);
}

static double calls(const double *x) {
  double u[24];
  for (int i = 0; i < 24; i++) u[i] = cos(x[0] * i / 7);
  for (int t = 0, end = steps; t < end; t++) relax(u, size, 0.01 * x[1] * x[2], 1);
  return u[3] * u[11];
}

struct field { double *values; int count; };

static void advance(struct field *field, double gain, int t, int depth) {
  int n = field->count, grown = n + (t % 100 == 0);
  double *old = field->values, *next = calloc(grown, sizeof *next);
  for (int i = 0; i < n; i++) next[i] += old[i] + gain * sin(old[(i + 1) % n] - old[i]);
  if (t % 200 == 0 && depth) fprintf(log_file, "%d ", t);
  free(old);
  *field = (struct field){next, grown};
  if (depth) advance(field, gain / 2, t + 1, 0);
}

static double handed_on(const double *x) {
  struct field field = {malloc(size * sizeof(double)), size};
  for (int i = 0; i < field.count; i++) field.values[i] = cos(x[0] * i / 7);
  for (int t = 0, end = steps; t < end; t++) advance(&field, 0.01 * x[1] * x[2], t, 1);
  double result = field.values[2] * field.values[field.count - 1];
  free(field.values);
  return result;
}

static void run(double *u, int n, double gain) {
  for (int t = 0, end = steps; t < end; t++)
    for (int i = 1; i < n; i++) u[i] += gain * sin(u[i - 1] - u[i]);
}

static double two_phases(const double *x) {
  double u[24], forcing[24];
  for (int i = 0; i < 24; i++) u[i] = cos(x[0] * i / 7);
  run(u, size, 0.001 * x[1]);
  for (int i = 0; i < 24; i++) forcing[i] = u[i] * u[i], u[i] = sin(u[i] + x[2]);
  run(u, size, 0.002 * forcing[5]);
  return u[7] * forcing[9];
}

// Late steps need little tape and early ones much, so a group of them that fitted before does not.
static double uneven(const double *x) {
  double state = x[0];
  for (int t = 0, end = steps; t < end; t++)
    for (int k = 0, work = t < 300 && t % 50 < 9 ? 40 * size : 1; k < work; k++) state += 1e-4 * x[1] * sin(state * x[2]);
  return state;
}

REQUESTS(calls)
REQUESTS(handed_on)
REQUESTS(two_phases)
REQUESTS(uneven)

int main(void) {
  log_file = tmpfile();
  CHECK(calls, 3, AT(0.7, 1.3, 0.4), TOLERANCE(1e-8));
  CHECK(handed_on, 3, AT(0.7, 1.3, 0.4), TOLERANCE(1e-8));
  CHECK(two_phases, 3, AT(0.7, 1.3, 0.4), TOLERANCE(1e-8));
  CHECK(uneven, 3, AT(0.7, 1.3, 0.4), TOLERANCE(1e-8));
  fclose(log_file);

  char text[64] = "";
  log_file = fmemopen(text, sizeof text, "w");
  handed_on_reverse((double[]){0.7, 1.3, 0.4}, (double[3]){0});
  fclose(log_file);
  EXPECT(strcmp(text, "0 200 400 "), 0);
  return failures != 0;
}
