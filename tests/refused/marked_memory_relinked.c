// run-error: marked_memory_relinked\.c:9:
// run-error: relink
// Whether the marked buffers trade places only shows at run time.
#include "case.h"

struct buffers { double *now, *next; };

static double step(struct buffers *b, int swaps) {
  if (swaps) *b = (struct buffers){b->next, b->now};
  return *b->next = *b->now * *b->now;
}

int main(int count, char **words) {
  double values[2] = {2, 3}, shadows[2] = {0};
  struct buffers b = {values, values + 1}, db = {shadows, shadows + 1};
  __ad_reverse(step, AD_WRT(&b, &db), count);
}
