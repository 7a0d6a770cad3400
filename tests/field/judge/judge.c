// The main program of every job. It finds the Jacobian in reverse mode, and compares it with forward mode and with
// differences. Its last line holds the figures as JSON. With --brief it tries one direction and times nothing.
#include "job.h"
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef void request(const double *x, double *dx, double *y, double *dy);
request forward, reverse;

enum { MIXED_DIRECTIONS = 4, EVERY_AXIS_UP_TO = 1000, SAMPLED_AXES = 12, SHOWN_FAULTS = 15, TIMED_ROUNDS = 5 };
static const double ROUND_SECONDS = 0.02;

// The gaps allowed between exact results and against differences, and the step of those.
static const struct precision {
  double exact, differences, step;
} DOUBLE = {1e-10, 1e-7, 0x1p-13}, FLOAT = {1e-4, 2e-3, 0x1p-6}, *precision;

static double *x, *value, *jacobian, *gradient_length;
static double widest_gap;
static int faults;

static double *zeros(size_t count) {
  double *array = calloc(count, sizeof *array);
  if (!array) perror("calloc"), exit(1);
  return array;
}

static double noise(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return (state >> 11) * 0x1p-52 - 1;
}

static double dot(const double *a, const double *b) {
  double sum = 0;
  for (int j = 0; j < inputs; j++) sum += a[j] * b[j];
  return sum;
}

static double *gradient_of(int output) { return jacobian + (size_t)output * inputs; }

// Returns the gap in units of `scale`. A NaN is a fault.
static double compare(const char *what, const char *where, int output, double got, double want, double scale,
                      double tolerance) {
  double gap = got == want ? 0 : fabs(got - want) / scale;
  if (!(gap <= tolerance) && faults++ < SHOWN_FAULTS)
    printf("output %d, %s: %s: %.15g and %.15g, a gap of %.1e\n", output, where, what, got, want, gap);
  return gap;
}

static void compare_values(const char *mode, const double *y) {
  for (int i = 0; i < outputs; i++)
    compare("value and the function's", mode, i, y[i], value[i], fabs(value[i]) + gradient_length[i], precision->exact);
}

// Adds the gradient of one output to `gradient`.
static void pull_back(int output, double *gradient, double *y) {
  double seed[outputs];
  for (int i = 0; i < outputs; i++) seed[i] = i == output;
  reverse(x, gradient, y, seed);
}

static void find_jacobian(void) {
  double y[outputs];
  for (int i = 0; i < outputs; i++) {
    pull_back(i, gradient_of(i), y);
    double length = gradient_length[i] = sqrt(dot(gradient_of(i), gradient_of(i)));
    // Gaps are measured against this length, so it must mean something.
    if (!(length > 0 && isfinite(length)) && faults++ < SHOWN_FAULTS)
      printf("output %d has a gradient of length %g\n", i, length);
  }
  compare_values("reverse mode", y);
}

// The central difference of fourth order.
static void differences(const double *direction, double *slope) {
  static const struct { double steps, weight; } stencil[] = {{1, 8}, {-1, -8}, {2, -1}, {-2, 1}};
  double *moved = zeros(inputs), y[outputs];
  memset(slope, 0, outputs * sizeof *slope);
  for (int k = 0; k < 4; k++) {
    for (int j = 0; j < inputs; j++) moved[j] = x[j] + stencil[k].steps * precision->step * direction[j];
    evaluate(moved, y);
    for (int i = 0; i < outputs; i++) slope[i] += stencil[k].weight * (y[i] - value[i]) / (12 * precision->step);
  }
  free(moved);
}

static void judge_along(const char *where, const double *direction) {
  double *tangent = memcpy(zeros(inputs), direction, inputs * sizeof *direction);
  double y[outputs], by_forward[outputs], by_differences[outputs];
  memset(by_forward, 0, sizeof by_forward);
  forward(x, tangent, y, by_forward);
  compare_values("forward mode", y);
  differences(direction, by_differences);
  for (int i = 0; i < outputs; i++) {
    double by_reverse = dot(gradient_of(i), direction), scale = gradient_length[i], want = by_differences[i];
    compare("forward and reverse", where, i, by_forward[i], by_reverse, scale, precision->exact);
    compare("forward and differences", where, i, by_forward[i], want, scale, precision->differences);
    double gap = compare("reverse and differences", where, i, by_reverse, want, scale, precision->differences);
    widest_gap = fmax(widest_gap, gap);
  }
  free(tangent);
}

static void judge_mixed_direction(void) {
  double *direction = zeros(inputs);
  for (int j = 0; j < inputs; j++) direction[j] = noise();
  judge_along("a mixed direction", direction);
  free(direction);
}

static void judge_axes(void) {
  double *direction = zeros(inputs);
  bool every = inputs <= EVERY_AXIS_UP_TO;
  for (int k = 0; k < (every ? inputs : SAMPLED_AXES); k++) {
    int axis = every ? k : (int)((noise() + 1) / 2 * inputs);
    char where[32];
    snprintf(where, sizeof where, "input %d", axis);
    direction[axis] = 1;
    judge_along(where, direction);
    direction[axis] = 0;
  }
  free(direction);
}

static void judge_by_library(void) {
  double *want = zeros(inputs);
  library_gradient(x, want);
  for (int j = 0; j < inputs; j++) {
    char where[32];
    snprintf(where, sizeof where, "input %d", j);
    compare("reverse and the library's", where, 0, jacobian[j], want[j], gradient_length[0], precision->exact);
  }
  free(want);
}

// Times the function itself if there is no request.
static double seconds_a_call(request *mode) {
  double y[outputs], seed[outputs], *dx = zeros(inputs), best = INFINITY;
  for (int j = 0; j < inputs; j++) dx[j] = noise();
  for (int round = 0, calls = 1; round < TIMED_ROUNDS;) {
    clock_t before = clock();
    for (int call = 0; call < calls; call++) {
      for (int i = 0; i < outputs; i++) seed[i] = 1;
      mode ? mode(x, dx, y, seed) : evaluate(x, y);
    }
    double seconds = (double)(clock() - before) / CLOCKS_PER_SEC;
    if (seconds < ROUND_SECONDS) calls *= 2;
    else best = fmin(best, seconds / calls), round++;
  }
  free(dx);
  return best;
}

// getrusage would count the memory of the process that started this one.
static long peak_kibibytes(void) {
  FILE *status = fopen("/proc/self/status", "r");
  if (!status) perror("/proc/self/status"), exit(1);
  long peak = 0;
  for (char line[256]; fgets(line, sizeof line, status);) sscanf(line, "VmHWM: %ld", &peak);
  fclose(status);
  return peak;
}

int main(int count, char **arguments) {
  bool brief = count > 1 && strcmp(arguments[1], "--brief") == 0;
  precision = &computes_in_float ? &FLOAT : &DOUBLE;
  x = zeros(inputs), value = zeros(outputs), gradient_length = zeros(outputs);
  jacobian = zeros((size_t)outputs * inputs);
  for (int j = 0; j < inputs; j++) x[j] = noise();
  start(x);
  evaluate(x, value);
  find_jacobian();
  long peak = peak_kibibytes();

  for (int k = 0; k < (brief ? 1 : MIXED_DIRECTIONS); k++) judge_mixed_direction();
  if (!brief) judge_axes();
  if (library_gradient) judge_by_library();
  if (faults) return printf("%d checks failed\n", faults), 1;
  if (brief) return 0;

  double function = seconds_a_call(NULL), tangent = seconds_a_call(forward), gradient = seconds_a_call(reverse);
  printf("{\"function_seconds\": %g, \"tangent_seconds\": %g, \"gradient_seconds\": %g, ", function, tangent, gradient);
  printf("\"peak_kibibytes\": %ld, \"widest_gap\": %g}\n", peak, widest_gap);
}
