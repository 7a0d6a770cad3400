// A sum over independent iterations is reversed at once. Each near miss breaks one condition for that.
#include "case.h"

static volatile int size = 5;

static double with_scratch(const double *x) {
  int n = size;
  double *work = malloc(n * sizeof *work), sum = x[0] * x[1];
  for (int i = 0; i < n + 2; i++) {
    for (int j = 0; j < n; j++) work[j] = sin(x[j % 3] * i);
    for (int j = 1; j < n; j++)
      if (work[j] > 0) sum += work[j] * work[j - 1];
  }
  free(work);
  return sum / 3;
}

static double scratch_written_in_part(const double *x) {
  int n = size;
  double *work = calloc(n, sizeof *work), sum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = i; j < n; j++) work[j] = sin(x[j % 3] * (i + 1));
    for (int j = 1; j < n; j++) sum += work[j] * work[j - 1];
  }
  free(work);
  return sum;
}

static double scratch_written_sometimes(const double *x) {
  int n = size;
  double *work = calloc(n, sizeof *work), sum = 0;
  for (int i = 0; i < n; i++) {
    if (i % 2 == 0)
      for (int j = 0; j < n; j++) work[j] = sin(x[j % 3] * (i + 1));
    for (int j = 1; j < n; j++) sum += work[j] * work[j - 1];
  }
  free(work);
  return sum;
}

static double scratch_read_first(const double *x) {
  int n = size;
  double *work = calloc(n, sizeof *work), sum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 1; j < n; j++) sum += work[j] * work[j - 1];
    for (int j = 0; j < n; j++) work[j] = sin(x[j % 3] * (i + 1));
  }
  free(work);
  return sum;
}

static double input_overwritten_later(const double *x) {
  int n = size;
  double *copy = malloc(n * sizeof *copy), sum = 0;
  for (int i = 0; i < n; i++) copy[i] = x[i % 3] * x[0];
  for (int i = 0; i < n; i++) sum += copy[i] * copy[n - 1 - i];
  for (int i = 0; i < n; i++) copy[i] = x[1] + i;
  sum += copy[n - 1];
  free(copy);
  return sum;
}

static double sum_used_twice(const double *x) {
  double sum = 0, total = 0;
  for (int i = 0, n = size; i < n; i++) total += sum += sin(x[i % 3] * i);
  return sum + total;
}

static double sum_sometimes_dropped(const double *x) {
  double sum = 0;
  for (int i = 0, n = size; i < n; i++) sum = (i == 2 ? 0 : sum) + sin(x[i % 3] * (i + 1));
  return sum;
}

#define EACH(X)                                                                                              \
  X(with_scratch) X(scratch_written_in_part) X(scratch_written_sometimes) X(scratch_read_first)              \
  X(input_overwritten_later) X(sum_used_twice) X(sum_sometimes_dropped)
EACH(REQUESTS)

int main(void) {
#define RUN(f) CHECK(f, 3, AT(0.7, -1.3, 0.4));
  EACH(RUN)
  return failures != 0;
}
