// run-error: seeds_behind_moved_pointer\.c:10:
// run-error: seeds
// The user seeds what `now` leads to on exit. That is other memory than on entry, and nothing says how long it is.
#include "case.h"

struct levels { double *now, *next; };

static void step(struct levels *u) {
  *u->next = *u->now * *u->now;
  *u = (struct levels){u->next, u->now};
}

int main(void) {
  double values[2] = {2, 3}, shadows[2] = {1, 0};
  struct levels u = {values, values + 1}, du = {shadows, shadows + 1};
  __ad_reverse(step, AD_WRT(&u, &du));
}
