// Bytes go from one array of a marked struct to another. Only the way that the members are indexed shows their type.
#include "case.h"

struct state { int n; double *now, *old; float *weights, *old_weights; };

NOINLINE static void copy(double *to, const double *from, int n) { memcpy(to, from, n * sizeof *to); }

static double energy(struct state *s) {
  copy(s->old, s->now, s->n);
  memmove(s->old_weights, s->weights, s->n * sizeof(float));
  const double *now = s->now;
  double sum = 0;
  for (int i = 0; i < s->n; i++) sum += now[i] * s->old[i] + s->weights[i] * s->old_weights[i];
  return sum;
}

int main(void) {
  double now[2] = {2, 3}, old[2] = {0}, d_now[2] = {0}, d_old[2] = {0};
  float weights[2] = {4, 5}, old_weights[2] = {0}, d_weights[2] = {0}, d_old_weights[2] = {0};
  struct state s = {2, now, old, weights, old_weights}, ds = {2, d_now, d_old, d_weights, d_old_weights};
  EXPECT(__ad_reverse(energy, AD_WRT(&s, &ds)), 54);
  for (int i = 0; i < 2; i++) {
    EXPECT(d_now[i], 2 * now[i]);
    EXPECT(d_weights[i], 2 * weights[i]);
    EXPECT(d_old[i] + d_old_weights[i], 0);
  }
  return failures != 0;
}
