// run-error: seeds_in_memory_that_is_only_read\.c:10:
// run-error: seeds
// The seed is meant for what `next` leads to on exit. It lies in a block that the function only reads.
#include "case.h"

struct levels { double *now, *next; };

static double step(struct levels *u) {
  double square = *u->now * *u->now;
  *u = (struct levels){u->next, u->now};
  return square;
}

int main(void) {
  double values[2] = {2, 3}, shadows[2] = {1, 0};
  struct levels u = {values, values + 1}, du = {shadows, shadows + 1};
  __ad_reverse(step, AD_WRT(&u, &du));
}
