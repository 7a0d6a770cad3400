// Marked memory holds floats, doubles, a long double and integers side by side, and is copied over itself.
#include "case.h"

struct particle { float mass; int id; double position[2]; char flag; long double charge; };

static double shift(struct particle *p, int n) {
  memmove(p + 1, p, (n - 1) * sizeof *p);
  memset(p, 0, sizeof *p);
  return p[1].mass * p[2].position[1] * p[1].charge * p[2].id;
}

int main(int count, char **words) {
  struct particle p[3] = {{2, 1, {0, 0}, 'a', 3}, {1, 5, {0, 7}, 'b', 1}}, dp[3] = {{0, 91}, {10, 92}, {20, 93, {0, 30}}};
  EXPECT(__ad_reverse(shift, AD_WRT(p, dp), count + 2), 210);
  EXPECT(dp[0].mass, 105 + 10); EXPECT(dp[0].charge, 70); EXPECT(dp[1].position[1], 30 + 30); EXPECT(dp[1].mass, 20);
  EXPECT(dp[2].mass, 0); EXPECT(dp[2].position[1], 0);
  return failures != 0;
}
