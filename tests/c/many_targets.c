// Calls with many targets share a table of them, whether they pass a struct by value, return one or drop the result.
#include "case.h"

typedef struct { double v[5]; } wide;
#define EACH(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
#define DEFINE(k)                                                                           \
  static wide step##k(wide w, signed char by) { return w.v[k % 5] += by * sin(k * w.v[0]), w; } \
  static double nudge##k(double *at) { return *at += cos(k * *at) / 4; }
EACH(DEFINE)
#define STEP(k) step##k,
#define NUDGE(k) nudge##k,
wide (*steps[])(wide, signed char) = {EACH(STEP)};
static double (*const nudges[])(double *) = {EACH(NUDGE)};
static volatile int count = 7;

static double f(const double *x) {
  wide w = {{x[0], x[1], 1, 2, x[0] * x[1]}};
  for (int k = 0; k < count; k++) {
    wide before = w;
    w = steps[k](w, -1), w.v[1] *= steps[6 - k](before, 1).v[2];
    w.v[3] += nudges[k](&w.v[0]);
    ((void (*)(double *))nudges[(k + 3) % 7])(&w.v[4]);
  }
  return w.v[0] + w.v[1] / 8 + w.v[2] * w.v[3] + w.v[4];
}
CASE(2, AT(0.3, 0.7))
