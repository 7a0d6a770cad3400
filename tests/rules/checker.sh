#!/bin/bash
# The checker passes right derivatives of awkward functions, and names the one wrong entry of a rule.
. "$(dirname "$0")/../script.bash"

cat >check.c <<'END'
#include <ad.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 5000 };
static double forward_fault, reverse_fault, x[N], y[N];

static void mix(int n, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[i] = x[i] * x[(i + 1) % n];
}
static void mix_forward(int n, const double *x, const double *dx, double *y, double *dy) {
  mix(n, x, y);
  for (int i = 0; i < n; i++) dy[i] = dx[i] * x[(i + 1) % n] + x[i] * dx[(i + 1) % n];
  dy[1234] += forward_fault * dx[1235];
}
static void mix_reverse(int n, const double *x, double *dx, const double *y, const double *dy) {
  for (int i = 0; i < n; i++) dx[i] += dy[i] * x[(i + 1) % n], dx[(i + 1) % n] += dy[i] * x[i];
  dx[4321] += reverse_fault * dy[17];
}
static void ruled(int n, const double *x, double *y) { ad_apply(mix, mix_forward, mix_reverse, n, AD_IN(x, n), AD_OUT(y, n)); }
static void half_ruled(int n, const double *x, double *y) { ad_apply(mix, 0, mix_reverse, n, AD_IN(x, n), AD_OUT(y, n)); }

static double awkward(const double *x) { return 1e6 + log(x[0]) * sin(300 * x[1]) + sqrt(1e-3 + x[2]) + 1e-9 * x[3]; }
static float single(const float *x) { return expf(x[0]) * x[1] / (1 + x[0] * x[0]); }
static void in_place(double *u) { u[0] = u[0] * u[1], u[1] = cos(u[0]) + u[2] - u[2]; }
static double stopped(const double *x) { return x[0] * ad_stop(x[1]); }

int main(void) {
  double point[] = {1e-7, 2, 0, 1e8}, u[] = {1, 2, 3};
  for (int i = 0; i < N; i++) x[i] = 2;
  printf("right %g %g", __ad_check(awkward, AD_IN(point, 4)), __ad_check(single, AD_IN(((float[]){0.3f, 2}), 2)));
  printf(" %g %g", __ad_check(in_place, AD_INOUT(u, 3)), __ad_check(ruled, N, AD_IN(x, N), AD_OUT(y, N)));
  printf(" %g, after %g %g\n", __ad_check_reverse(half_ruled, N, AD_IN(x, N), AD_OUT(y, N)), u[0], y[0]);
  printf("stopped %.2f\n", __ad_check_forward(stopped, AD_IN(point, 2)));
  forward_fault = 0.5;
  printf("forward %.2f\n", __ad_check(ruled, N, AD_IN(x, N), AD_OUT(y, N)));
  forward_fault = 0, reverse_fault = 0.001;
  printf("reverse %d\n", __ad_check(ruled, N, AD_IN(x, N), AD_OUT(y, N)) > 0);
  reverse_fault = 3;
  printf("alone %d\n", __ad_check_reverse(half_ruled, N, AD_IN(x, N), AD_OUT(y, N)) > 0);
}
END
adcc -O2 check.c -o check -lm
./check 2>&1 | sed 's/^check.c:[0-9]*:[0-9]*: warning: //' >output
diff - output <<'END'
right 0 0 0 0 0, after 2 4
in `stopped`, d output 0 / d input 1 is 0 in forward mode, but 1e-07 by differences
stopped 1.00
in `ruled`, d output 1234 / d input 1235 is 2.5 in forward mode, but 2 by differences
forward 0.20
in `ruled`, d output 17 / d input 4321 is 0.001 in reverse mode, but 0 in forward mode
reverse 1
in `half_ruled`, d output 17 / d input 4321 is 3 in reverse mode, but 0 by differences
alone 1
END
