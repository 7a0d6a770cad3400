// Sums that look like independent iterations, but each has one reason why it cannot be reversed an iteration at a time.
#include "case.h"

static volatile int count = 5;

static double overwritten_then_read(const double *x) {
  double t[2] = {x[0], x[1]}, sum = 0;
  for (int i = 0, n = count; i < n; i++) {
    for (int j = 0; j < 1 + (i == 2); j++) t[j] = sin(x[j] * i + x[2]);
    for (int j = 0; j < 2; j++) sum += t[j] * t[j];
  }
  return sum;
}

static double moving_scratch(const double *x) {
  double t[4] = {x[0], x[1], x[2], x[0]}, sum = 0;
  int at[1] = {0};
  for (int i = 0, n = count; i < n; i++) {
    for (int j = 0; j < n - 3; j++) t[at[0] + j] = sin(x[j] * i + x[2]);
    for (int j = 0; j < n - 1; j++) sum += t[j] * t[j];
    at[0] = (at[0] + 1) % 3;
  }
  return sum;
}

static double earlier_loop_reads_scratch(const double *x) {
  double t[3] = {x[0] * x[1], x[1], x[2]}, sum = 0;
  for (int i = 0, n = count; i < n; i++) sum += sin(t[i % 3] * i);
  for (int i = 0, n = count; i < n; i++) {
    for (int j = 0; j < n - 3; j++) t[j] = cos(x[j] + i);
    for (int j = 0; j < n - 2; j++) sum += t[j] * t[j];
  }
  return sum;
}

static double overwritten_between_rounds(const double *x) {
  double t[3] = {x[0], x[1], x[2]}, sum = 0;
  for (int round = 0, n = count; round < n; round++) {
    t[round % 3] = x[0] * round;
    for (int i = 0; i < n; i++) sum += sin(t[i % 3] * i);
  }
  return sum;
}

static double dropped_on_exit(const double *x) {
  double sum = 0;
  for (int i = 0, n = count; i < n; i++) {
    double next = sum + x[i % 3] * x[0];
    if (i == n - 2) break;
    sum = next;
  }
  return sum;
}

static double reset_midway(const double *x) {
  double sum = 0, best = 0;
  for (int i = 0, n = count; i < n; i++) {
    sum += x[i % 3] * x[1];
    if (i == 1) sum = 0;
    if (i == 3) best = sum;
  }
  return sum + best;
}

static double sums_trade_places(const double *x) {
  double a = 0, b = 0;
  for (int i = 0, n = count; i < n; i++) {
    double old = a;
    a = b + x[i % 3] * x[1], b = old + sin(x[2] * i);
  }
  return a + 2 * b;
}

static double previous_block(const double *x) {
  double *last = NULL, sum = 0;
  for (int i = 0, n = count; i < n; i++) {
    double *now = malloc(n * sizeof *now);
    for (int j = 0; j < n; j++) now[j] = sin(x[j % 3] + i);
    for (int j = 0; j < n && last; j++) sum += now[j] * last[j];
    free(last), last = now;
  }
  free(last);
  return sum;
}

static double row_shared_by_inner_loop(const double *x) {
  double sum = 0;
  for (int i = 0, n = count; i < n; i++) {
    double row[n];
    for (int j = 0; j < n; j++) row[j] = x[j % 3] + 0.1 * i;
    for (int j = 1; j < n; j++) row[j] = sin(row[j - 1] * row[j]), sum += row[j];
    for (int j = 0; j < n; j++) sum += row[j] * row[0];
    row[0] = x[1];
    for (int j = 0; j < n; j++) sum += row[j] * row[0];
  }
  return sum;
}

#define EACH(X)                                                                                               \
  X(overwritten_then_read) X(moving_scratch) X(earlier_loop_reads_scratch) X(overwritten_between_rounds)      \
  X(dropped_on_exit) X(reset_midway) X(sums_trade_places) X(previous_block) X(row_shared_by_inner_loop)
EACH(REQUESTS)

int main(void) {
#define RUN(f) CHECK(f, 3, AT(0.7, -1.3, 0.4));
  EACH(RUN)
  return failures != 0;
}
