#!/bin/bash
# An FFT from a library that adcc did not compile, with a handle, complex arrays, and its rule in another file.
. "$(dirname "$0")/../script.bash"

cat >fft.h <<'END'
#include <complex.h>
typedef struct plan *plan;
plan make_plan(int n);
void transform(plan p, int sign, const double complex *in, double complex *out);
END
cat >fft.c <<'END'
#include "fft.h"
#include <stdlib.h>
struct plan { int n; };
plan make_plan(int n) { plan p = malloc(sizeof *p); p->n = n; return p; }
void transform(plan p, int sign, const double complex *in, double complex *out) {
  for (int k = 0; k < p->n; k++) {
    out[k] = 0;
    for (int j = 0; j < p->n; j++) out[k] += in[j] * cexp(sign * 6.283185307179586 * I * j * k / p->n);
  }
}
END
cat >spectrum.c <<'END'
#include "fft.h"
#include <ad.h>
enum { N = 6 };
typedef double complex z;
static void forward(plan p, int sign, const z *in, const z *din, z *out, z *dout) {
  transform(p, sign, in, out), transform(p, sign, din, dout);
}
static void reverse(plan p, int sign, const z *in, z *din, const z *out, const z *dout) {
  z term[N];
  transform(p, -sign, dout, term);
  for (int i = 0; i < N; i++) din[i] += term[i];
}
static void rule(plan p, int sign, const z *in, z *out) {
  ad_apply(transform, forward, reverse, p, sign, AD_IN(in, N), AD_OUT(out, N));
}
AD_RULE(transform, rule);

double energy(plan p, const double *x) {
  z in[N], out[N];
  double sum = 0;
  for (int i = 0; i < N; i++) in[i] = x[i] + I * x[i] * x[i];
  transform(p, -1, in, out);
  for (int i = 0; i < N; i++) sum += creal(out[i] * conj(out[i]));
  return sum;
}
END
cat >main.c <<'END'
#include "fft.h"
#include <ad.h>
#include <stdio.h>
double energy(plan p, const double *x);
int main(void) {
  plan p = make_plan(6);
  double x[6] = {1, 2, 0, -1, 3, 1}, g[6], H[36];
  __ad_gradient(g, energy, p, AD_IN(x, 6));
  __ad_hessian(H, energy, p, AD_IN(x, 6));
  printf("%.6f %.6f %.6f %g\n", g[1], H[7], H[1] + 1, __ad_check(energy, p, AD_IN(x, 6)));
}
END
gcc -O1 -c fft.c
adcc -O2 main.c spectrum.c fft.o -o main -lm
# By Parseval's identity, the energy is 6 times the sum of x^2 + x^4.
[ "$(./main)" = "216.000000 300.000000 1.000000 0" ]
