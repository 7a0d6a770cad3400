// A linear solve that a request cannot see into, with rules that count their calls.
#pragma once
#include "case.h"

static int forward_calls, reverse_calls;

// Elimination without pivoting. Only the rules know a derivative: every input goes through ad_stop.
static NOINLINE void solve(int n, const double *a, const double *b, double *x) {
  double m[MAX_INPUTS][MAX_INPUTS + 1];
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= n; j++) m[i][j] = ad_stop(j < n ? a[i * n + j] : b[i]);
  for (int k = 0; k < n; k++)
    for (int i = 0; i < n; i++)
      for (int j = n; j >= k && i != k; j--) m[i][j] -= m[i][k] / m[k][k] * m[k][j];
  for (int i = 0; i < n; i++) x[i] = m[i][n] / m[i][i];
}

static void solve_forward(int n, const double *a, const double *da, const double *b, const double *db, double *x,
                          double *dx) {
  double r[MAX_INPUTS];
  forward_calls++;
  solve(n, a, b, x);
  for (int i = 0; i < n; i++) {
    r[i] = db[i];
    for (int j = 0; j < n; j++) r[i] -= da[i * n + j] * x[j];
  }
  solve(n, a, r, dx);
}

static void solve_reverse(int n, const double *a, double *da, const double *b, double *db, const double *x,
                          const double *dx) {
  double transposed[MAX_INPUTS * MAX_INPUTS], y[MAX_INPUTS];
  (void)b;
  reverse_calls++;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) transposed[i * n + j] = a[j * n + i];
  solve(n, transposed, dx, y);
  for (int i = 0; i < n; i++) {
    db[i] += y[i];
    for (int j = 0; j < n; j++) da[i * n + j] -= y[i] * x[j];
  }
}

static void solve_rule(int n, const double *a, const double *b, double *x) {
  ad_apply(solve, solve_forward, solve_reverse, n, AD_IN(a, n * n), AD_IN(b, n), AD_OUT(x, n));
}
AD_RULE(solve, solve_rule);
