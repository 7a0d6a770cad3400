// An unmarked solver object owns its buffers, swaps them and grows one, all during the request.
// opt: -O0 -O2 "-O1 -fsanitize=address"
#include "case.h"

static struct solver { int capacity; double *now, *next, time; } solver;

static double run(struct solver *s, const double *x) {
  s->time = 0;
  for (int i = 0; i < 3; i++) s->now[i] = x[i];
  for (int step = 0; step < 3; step++) {
    s->next = realloc(s->next, (s->capacity += 100) * sizeof *s->next);
    for (int i = 0; i < 3; i++) s->next[i] = sin(s->now[i]) * s->now[(i + 1) % 3] + s->time;
    double *old = s->now;
    s->now = s->next, s->next = old, s->time += old[0];
    s->now = realloc(s->now, (s->capacity += 100) * sizeof *s->now);
  }
  return s->now[0] + s->now[1] * s->time;
}

static double f(const double *x) { return run(&solver, x); }
static double f_reverse(const double *x, double *dx) { return __ad_reverse(run, &solver, AD_WRT(x, dx)); }
static double f_forward(const double *x, double *v) { return __ad_forward(run, &solver, AD_WRT(x, v)); }

int main(void) {
  solver.now = malloc(3 * sizeof *solver.now);
  CHECK(f, 3, AT(0.7, -1.3, 0.4));
  free(solver.now), free(solver.next);
  return failures != 0;
}
