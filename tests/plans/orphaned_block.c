// Tidying up after a rewrite of these loops cuts a block off. It must not stay among the sources of the join after them.
#include "case.h"

static volatile int count = 5, width = 2;
static int order[5] = {3, 1, 4, 0, 2};
static double kept[8], first[8] = {1, 2}, second[8] = {2}, weights[8] = {1, 2, 3, 4, 5, 6}, other[8];

static double f(const double *x) {
  int n = count, m = width;
  double s = x[0], sum = s;
  if (x[1] > 0) {
    if (x[2] < 0) {
      double cubes[8];
      for (int i = 0; i < n; i++) cubes[i] = x[i] * x[i];
      for (int i = 0; i < n; i++) cubes[i] = x[i] * cubes[i];
      kept[m] = s;
      for (int i = 0; i < n; i++) s += cubes[i] * cubes[i];
      weights[n] = 1 / (1 + s * s);
      for (int i = 0; i < n; i++) s += first[i] * first[i];
      for (int i = 0; i < n; i++) s += second[i] * second[i];
      s = cos(x[1]);
    }
  }
  double unread[m + 1];
  for (long i = 0; i < n && s < 0.8; i++) {
    for (int j = 0; j < m; j++) unread[j] = sin(s);
    sum += sin(s > 0.56 ? other[m] : weights[order[i]]);
  }
  return sum + s;
}

CASE(5, AT(0.3, 0.7, -0.4, 0.9, 0.2))
