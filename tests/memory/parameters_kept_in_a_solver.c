// A solver keeps a pointer to marked memory in one member, by a typed store, by bytes, or in a table that it enlarges.
// Once its memory is merged, the loads that can read that pointer must still find its shadow.
// flags: --ad-coarse
#include "case.h"

struct solver { double *work; void *user; int count; const double **table; };
static struct solver *solver;

NOINLINE static double rate(const struct solver *s, const double *p) { return s->work[0] = p[0] * p[1] + s->work[0] * p[0]; }
NOINLINE static void keep_bytes(void *to, const void *from) {
  for (size_t i = 0; i < sizeof(void *); i++) ((volatile char *)to)[i] = ((const char *)from)[i];
}

static void start(void) {
  static double work[1];
  if (!solver) solver = calloc(1, sizeof *solver);
  solver->work = work, work[0] = 1;
}

static double in_member(const double *x) {
  start();
  solver->user = (void *)x;
  rate(solver, solver->user);
  return rate(solver, solver->user);
}

static double by_bytes(const double *x) {
  start();
  keep_bytes(&solver->user, &x);
  return rate(solver, solver->user);
}

static double in_table(const double *x) {
  start();
  solver->table = realloc(solver->table, sizeof x);
  solver->table[0] = x;
  solver->table = realloc(solver->table, 1000 * sizeof x);
  return rate(solver, solver->table[0]);
}

#define CHECK(f, d0, d1)                              \
  do {                                                \
    double x[2] = {2, 3}, dx[2] = {0};                \
    __ad_reverse(f, AD_WRT(x, dx));                   \
    EXPECT(dx[0], d0), EXPECT(dx[1], d1);             \
    EXPECT(__ad_forward(f, AD_WRT(x, dx)), d0 * d0 + d1 * d1); \
  } while (0)

int main(void) {
  CHECK(in_member, 19, 6);
  CHECK(by_bytes, 4, 2);
  CHECK(in_table, 4, 2);
  return failures != 0;
}
