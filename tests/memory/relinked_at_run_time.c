// Two time levels trade places, any number of times. Each gradient arrives where its memory was paired on entry.
#include "case.h"

struct levels { double *now, *next; };

static double run(struct levels *u, int steps) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < 2; i++) u->next[i] = u->now[i] * u->now[i];
    *u = (struct levels){u->next, u->now};
  }
  return u->now[0] + 2 * u->now[1];
}

int main(void) {
  for (volatile int steps = 0; steps <= 3; steps++) {
    double power = 1 << steps, values[4] = {1.5, 0.5}, shadows[4] = {0};
    struct levels u = {values, values + 2}, du = {shadows, shadows + 2};
    __ad_reverse(run, AD_WRT(&u, &du), steps);
    EXPECT(u.now - values, steps % 2 * 2);
    EXPECT(du.now[0], power * pow(1.5, power - 1));
    EXPECT(du.now[1], 2 * power * pow(0.5, power - 1));
    EXPECT(du.next[0] + du.next[1], 0);

    double again[4] = {1.5, 0.5}, tangents[4] = {1};
    u = (struct levels){again, again + 2}, du = (struct levels){tangents, tangents + 2};
    EXPECT(__ad_forward(run, AD_WRT(&u, &du), steps), power * pow(1.5, power - 1));
    EXPECT(du.now[0], power * pow(1.5, power - 1));
  }
  return failures != 0;
}
