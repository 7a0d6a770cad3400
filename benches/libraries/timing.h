/* Times a function of x that updates y, alone and with its gradient, in turns. */
#pragma once
#include <ad.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef SECONDS
#define SECONDS 0.5
#endif

typedef void function(double *x, double *y, double *work), request(double *x, double *dx, double *y, double *dy, double *work);

#define REQUESTS(f)                                                                                \
  static void f##_reverse(double *x, double *dx, double *y, double *dy, double *work) {            \
    __ad_reverse(f, AD_WRT(x, dx), AD_WRT(y, dy), work);                                           \
  }                                                                                                \
  static void f##_forward(double *x, double *dx, double *y, double *dy, double *work) {            \
    __ad_forward(f, AD_WRT(x, dx), AD_WRT(y, dy), work);                                           \
  }
#define FUNCTIONS(f) f, f##_reverse, f##_forward

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double direction(int i) { return (i * 2654435761u >> 20) / 2048.0 - 1; }

/* The result is the sum of some squares, which the signs of vectors do not change. Returns whether a derivative is wrong. */
static int measure(const char *name, function f, request reverse, request forward, const double *point, int inputs, int outputs,
                   double *work) {
  double *x = aligned_alloc(64, 2 * (inputs + outputs + 16) * sizeof *x), *dx = x + inputs, *y = dx + inputs, *dy = y + outputs;
  double *seeds = malloc(outputs * sizeof *seeds), sides[2] = {0}, best[2] = {INFINITY, INFINITY}, h = 1e-5;
#define START(step)                                                         \
  for (int i = 0; i < inputs; i++) x[i] = point[i] + (step) * direction(i); \
  for (int i = 0; i < outputs; i++) y[i] = 1
  for (int side = 0; side < 2; side++) {
    START(side ? h : -h);
    f(x, y, work);
    for (int i = 0; i < outputs; i++) sides[side] += (1 + i % 3) * y[i] * y[i] / 2;
  }
  START(0);
  for (int i = 0; i < inputs; i++) dx[i] = direction(i);
  memset(dy, 0, outputs * sizeof *dy), forward(x, dx, y, dy, work);
  double by_forward = 0, by_reverse = 0, by_differences = (sides[1] - sides[0]) / (2 * h), size = 0;
  for (int i = 0; i < outputs; i++) seeds[i] = (1 + i % 3) * y[i], by_forward += seeds[i] * dy[i], size += fabs(seeds[i] * dy[i]);

  double end = seconds() + SECONDS;
  for (int turn = 0; turn < 8 || turn % 2 || seconds() < end; turn++) {
    memcpy(x, point, inputs * sizeof *x), memset(dx, 0, inputs * sizeof *dx), memcpy(dy, seeds, outputs * sizeof *dy);
    for (int i = 0; i < outputs; i++) y[i] = 1;
    double begin = seconds();
    turn % 2 ? reverse(x, dx, y, dy, work) : f(x, y, work);
    best[turn % 2] = fmin(best[turn % 2], seconds() - begin);
  }
  for (int i = 0; i < inputs; i++) by_reverse += dx[i] * direction(i);
  printf("%-14s call %8.3f ms, value and gradient %8.3f ms, ratio %.2f\n", name, 1e3 * best[0], 1e3 * best[1], best[1] / best[0]);
  int is_right = fabs(by_reverse - by_forward) <= 1e-9 * size && fabs(by_differences - by_forward) <= 1e-4 * size && size > 0;
  if (!is_right) fprintf(stderr, "%s: forward %.12g, reverse %.12g, differences %.12g\n", name, by_forward, by_reverse, by_differences);
  free(x), free(seeds);
  return !is_right;
}
