// A matrix is that of one call, however many runs it takes: each sees the same clock, noise, cache and heap, and memory
// afterwards is what one call leaves.
// needs-inlining
#include "case.h"
#include <sys/time.h>
#include <time.h>

enum { N = 20 };
static double x[N], y[N], J[N][N];

static void expect_diagonal(double value) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++) EXPECT(J[i][j], i == j ? value : 0);
}

static void to_dense(const struct ad_sparse *s) {
  memset(J, 0, sizeof J);
  for (int i = 0; i < N; i++)
    for (int k = s->row_start[i]; k < s->row_start[i + 1]; k++) J[i][s->column[k]] = s->value[k];
}

static void step(double *u, double *time) {
  *time += 0.1;
  for (int i = 0; i < N; i++) u[i] *= 1 + *time;
}

static void check_clock(void) {
  double u[N], time = 0;
  for (int i = 0; i < N; i++) u[i] = 1;
  __ad_jacobian(J, step, AD_INOUT(u, N), &time);
  expect_diagonal(1.1), EXPECT(u[0], 1.1), EXPECT(time, 0.1);
  struct ad_sparse s = {0};
  for (int call = 2; call < 4; call++) {
    __ad_sparse_jacobian(&s, step, AD_INOUT(u, N), &time);
    to_dense(&s), expect_diagonal(1 + 0.1 * call), EXPECT(time, 0.1 * call);
  }
  ad_sparse_free(&s);
}

static double noise(unsigned *seed, unsigned short *state) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1 + drand48() + rand() % 100 + rand_r(seed) % 7 + erand48(state) + now.tv_nsec % 1000;
}
static void noisy(const double *x, double *y, unsigned *seed, unsigned short *state) {
  double gain = noise(seed, state);
  for (int i = 0; i < N; i++) y[i] = gain * x[i];
}
static double picked(const double *x) { return (1 + drand48()) * x[rand() % N] * x[rand() % 1 + 3]; }

static void check_noise(void) {
  unsigned seed = 1, seed_after = 1;
  unsigned short state[3] = {1, 2, 3}, state_after[3] = {1, 2, 3};
  srand48(7), srand(7), noise(&seed_after, state_after);
  double next = drand48() + rand(), g[N], sum = 0;
  srand48(7), srand(7);
  __ad_jacobian(J, noisy, AD_IN(x, N), AD_OUT(y, N), &seed, state);
  expect_diagonal(y[0]);
  EXPECT(drand48() + rand(), next), EXPECT(seed, seed_after), EXPECT(state[0], state_after[0]);

  srand48(7), srand(7);
  double value = picked(x);
  next = drand48(), srand48(7), srand(7);
  EXPECT(__ad_gradient(g, picked, AD_IN(x, N)), value), EXPECT(drand48(), next);
  for (int i = 0; i < N; i++) sum += g[i];
  EXPECT(sum, 2 * value);
}

static double last[N], *rates;
static void cached(const double *x, double *y) {
  if (memcmp(x, last, sizeof last)) {
    free(rates), rates = malloc(sizeof last);
    for (int i = 0; i < N; i++) last[i] = x[i], rates[i] = exp(x[i]);
  }
  memcpy(y, rates, sizeof last);
}

// The history grows on the heap. Scratch is on the stack or is the caller's.
struct history { int count; double *gains, *scratch; };
static double remembering(const double *x, struct history *h, FILE *log) {
  double own[N], *squares = h->scratch ? h->scratch : own, sum = 0;
  h->gains = realloc(h->gains, ++h->count * sizeof *h->gains), h->gains[h->count - 1] = h->count;
  for (int i = 0; i < N; i++) squares[i] = x[i] * x[i];
  for (int k = 0; k < h->count; k++)
    for (int i = 0; i < N; i++) sum += h->gains[k] * squares[i];
  fprintf(log, "%d", h->count);
  return sum;
}

static void check_history(void) {
  struct history h = {0};
  struct ad_sparse s = {0};
  double g[N], scratch[N];
  char text[16];
  FILE *log = tmpfile();
  EXPECT(__ad_hessian(J, remembering, AD_IN(x, N), &h, log), N), expect_diagonal(2);
  EXPECT(__ad_sparse_hessian(&s, remembering, AD_IN(x, N), &h, log), 3 * N), to_dense(&s), expect_diagonal(6);
  h.scratch = scratch;
  __ad_gradient(g, remembering, AD_IN(x, N), &h, log), EXPECT(g[5], 12);
  __ad_hessian_vector(g, x, remembering, AD_IN(x, N), &h, log), EXPECT(g[5], 20);
  EXPECT(h.count, 4);
  rewind(log), EXPECT(strcmp(fgets(text, sizeof text, log), "1234"), 0);
  fclose(log), free(h.gains), ad_sparse_free(&s);
}

// Few outputs of many inputs take reverse sweeps, here with checkpoints.
enum { MANY = 60, FEW = 9 };
static void integrate(const double *p, double *out, int *calls) {
  double u = 1, rate = ++*calls;
  for (int t = 0; t < MANY; t++) {
    ad_checkpoint(3);
    double *next = malloc(sizeof *next * *calls);
    *next = u * p[t], u = *next, free(next);
  }
  for (int i = 0; i < FEW; i++) out[i] = rate * i * u;
}

static void check_rows(void) {
  double p[MANY], out[FEW], rows[FEW][MANY];
  int calls = 0;
  for (int j = 0; j < MANY; j++) p[j] = 1;
  __ad_jacobian(rows, integrate, AD_IN(p, MANY), AD_OUT(out, FEW), &calls);
  for (int i = 0; i < FEW; i++) EXPECT(rows[i][i + 7], i);
  EXPECT(calls, 1);
}

// An outer request sees the clock put back, derivative and all.
static void drift(const double *u, double *v, double *time) {
  *time *= *time;
  for (int i = 0; i < N; i++) v[i] = *time * u[i] * u[i];
}
static double outer(const double *p) {
  double u[N], v[N], matrix[N][N], time = p[0];
  for (int i = 0; i < N; i++) u[i] = p[1];
  __ad_jacobian(matrix, drift, AD_IN(u, N), AD_OUT(v, N), &time);
  return matrix[0][0] + matrix[N - 1][N - 1] * time;
}
REQUESTS(outer)

int main(void) {
  for (int i = 0; i < N; i++) x[i] = 1;
  check_clock(), check_noise(), check_history(), check_rows();
  for (int call = 0; call < 2; call++) {
    last[0] = 0;
    __ad_jacobian(J, cached, AD_IN(x, N), AD_OUT(y, N));
    expect_diagonal(M_E);
  }
  CHECK(outer, 2, AT(1.5, 0.5), GRADIENT(2 * 1.5 + 4 * pow(1.5, 3), 2 * (pow(1.5, 2) + pow(1.5, 4))));
  return failures != 0;
}
