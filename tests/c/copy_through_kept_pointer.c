// An unmarked workspace holds both marked reals and a pointer to them. A copy through that pointer moves no pointer.
#include "case.h"

struct workspace { double *old, *now, *user; };

NOINLINE static void give_back(struct workspace *w, int n) {
  memcpy(w->old, w->now, n * sizeof(double));
  memcpy(w->user, w->old, n * sizeof(double));
}

static double turn(double *x, struct workspace *w, int n) {
  w->user = x;
  for (int i = 0; i < n; i++) w->now[i] = x[n - 1 - i];
  give_back(w, n);
  return w->old[0] * w->old[1] + x[0];
}

int main(void) {
  volatile int n = 2;
  double x[2] = {2, 3}, dx[2] = {0, 0}, old[2], now[2];
  struct workspace w = {old, now, 0};
  EXPECT(__ad_reverse(turn, AD_WRT(x, dx), &w, n), 9);
  EXPECT(dx[0], 3);
  EXPECT(dx[1], 3);
  return failures != 0;
}
