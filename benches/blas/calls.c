/* Prints the time of value and gradient through one call of order 1000, over that of the same function alone.
 * Fails if the gradient differs from the forward derivative. */
#include <ad.h>
#include <cblas.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { N = 1000, INPUTS = 2 * N * N, ROUNDS = 15 };
void dgesv_(const int *n, const int *k, double *a, const int *la, int *pivots, double *b, const int *lb, int *info);

static void product(double *x, double *c) {
  cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, N, N, N, 1, x, N, x + N * N, N, 0, c, N);
}

static void solve(double *x, double *c) {
  int n = N, one = 1, pivots[N], info;
  dgesv_(&n, &one, x, &n, pivots, c, &n, &info);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static double start[INPUTS], x[INPUTS], dx[INPUTS], c[N * N], dc[N * N];

static void prepare(int outputs) {
  memcpy(x, start, sizeof x), memset(dx, 0, sizeof dx);
  for (int i = 0; i < outputs; i++) c[i] = dc[i] = 1;
}

#define MEASURE(f, name, outputs)                                                                          \
  do {                                                                                                     \
    double plain = INFINITY, both = INFINITY, by_reverse = 0, by_forward = 0, begin;                       \
    for (int round = 0; round < ROUNDS; round++) {                                                         \
      prepare(outputs), begin = seconds(), f(x, c), plain = fmin(plain, seconds() - begin);                \
      prepare(outputs), begin = seconds(), __ad_reverse(f, AD_WRT(x, dx), AD_WRT(c, dc));                  \
      both = fmin(both, seconds() - begin);                                                                \
    }                                                                                                      \
    for (int i = 0; i < INPUTS; i++) by_reverse += dx[i] * start[i];                                       \
    prepare(outputs), memcpy(dx, start, sizeof dx), memset(dc, 0, sizeof dc);                              \
    __ad_forward(f, AD_WRT(x, dx), AD_WRT(c, dc));                                                         \
    for (int i = 0; i < outputs; i++) by_forward += dc[i];                                                 \
    printf("%s: call %.1f ms, value and gradient %.1f ms, ratio %.2f\n", name, 1e3 * plain, 1e3 * both, both / plain); \
    if (!(fabs(by_reverse / by_forward - 1) < 1e-8)) return 1;                                             \
  } while (0)

int main(void) {
  for (int i = 0; i < INPUTS; i++) start[i] = drand48() - 0.4;
  MEASURE(product, "dgemm", N * N);
  MEASURE(solve, "dgesv", N);
}
