// A store goes to marked reals or to a global. Only for the global could the analysis take the value for a pointer.
#include "case.h"

struct record { double value, *link, pair[2]; };
static double table[4];
static volatile int chosen = 0, side = 1;

static double through(double *a, const double *c) {
  struct record records[3];
  for (int k = 0; k < 3; k++) records[k] = (struct record){c[k], k == 1 ? table : a, {c[0], c[1]}};
  double *link = records[chosen].link;
  link[0] = c[0], link[1] = c[1];
  memcpy(link + 2, c + 2, 2 * sizeof *c);
  records[0].pair[side] = link[side];
  records[2].pair[side] = link[side + 1];
  return records[chosen].value * records[0].pair[1] + records[2].pair[1] * records[chosen].link[3];
}

int main(void) {
  for (chosen = 0; chosen < 2; chosen++) {
    double a[4] = {9, 9, 9, 9}, c[4] = {2, 3, 5, 7}, da[4] = {0}, dc[4] = {0};
    EXPECT(__ad_reverse(through, AD_WRT(a, da), AD_WRT(c, dc)), c[chosen] * 3 + 35);
    EXPECT(dc[0], chosen ? 0 : 3);
    EXPECT(dc[1], chosen ? 6 : 2);
    EXPECT(dc[2], 7);
    EXPECT(dc[3], 5);
  }
  return failures != 0;
}
