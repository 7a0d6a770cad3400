// A block behind a marked pointer grows, and another is freed. The shadow's blocks stay, and receive the gradient.
#include "case.h"

struct series { double *values, *scratch; };

static double extend(struct series *s) {
  double scale = *s->scratch;
  free(s->scratch), s->scratch = NULL;
  s->values = realloc(s->values, 100000 * sizeof *s->values);
  s->values[99999] = s->values[0] * s->values[1];
  return scale * s->values[99999] * s->values[0];
}

static double *holding(double first, double second) {
  double *block = malloc(2 * sizeof *block);
  return block[0] = first, block[1] = second, block;
}

int main(void) {
  struct series s = {holding(2, 3), holding(5, 0)}, ds = {holding(0, 0), holding(0, 0)};
  EXPECT(__ad_reverse(extend, AD_WRT(&s, &ds)), 60);
  EXPECT(ds.values[0], 60), EXPECT(ds.values[1], 20), EXPECT(ds.scratch[0], 12);
  free(s.values), free(ds.values), free(ds.scratch);

  s = (struct series){holding(2, 3), holding(5, 0)}, ds = (struct series){holding(1, 0), holding(1, 0)};
  EXPECT(__ad_forward(extend, AD_WRT(&s, &ds)), 72);
  EXPECT(ds.values[99999], 3);
  free(s.values), free(ds.values);
  return failures != 0;
}
