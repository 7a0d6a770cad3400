// Unions in marked memory are copied whole, whichever member they hold.
#include "case.h"

struct value {
  int is_real;
  union { double real; long count; } as;
};

static double total(struct value *v) {
  struct value first = v[0];
  v[0] = v[1], v[1] = v[2], v[2] = first;
  v[3].as = v[2].as, v[3].is_real = v[2].is_real;
  double product = 1;
  for (int i = 0; i < 4; i++) product *= v[i].is_real ? v[i].as.real + i : v[i].as.count;
  return product;
}

int main(void) {
  const struct value start[4] = {{1, {.real = 2}}, {0, {.count = 3}}, {1, {.real = 5}}, {0, {.count = 7}}};
  struct value v[4], dv[4] = {{0}};
  memcpy(v, start, sizeof v);
  EXPECT(__ad_reverse(total, AD_WRT(v, dv)), 3 * 6 * 4 * 5);
  EXPECT(dv[0].as.real, 3 * 6 * 9), EXPECT(dv[2].as.real, 3 * 4 * 5);

  memcpy(v, start, sizeof v), memset(dv, 0, sizeof dv);
  dv[0].as.real = 1;
  EXPECT(__ad_forward(total, AD_WRT(v, dv)), 3 * 6 * 9);
  EXPECT(dv[3].as.real, 1);
  return failures != 0;
}
