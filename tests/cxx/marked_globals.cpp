// AD_WRT_GLOBAL on a static member and a thread's variable, in a function that may throw.
#include "case.h"

struct Physics { static double gravity; };
double Physics::gravity = 10;
static thread_local float mass[2] = {2, 3};

static double energy(const double &height) {
  if (height < 0) throw 1;
  return mass[1] * Physics::gravity * height;
}

int main() try {
  double dgravity = 0;
  float dmass[2] = {};
  EXPECT(__ad_reverse(AD_WRT_GLOBAL(AD_WRT_GLOBAL(energy, mass, dmass), Physics::gravity, dgravity), 5), 150);
  EXPECT(dgravity, 15), EXPECT(dmass[0], 0), EXPECT(dmass[1], 50);
  return failures != 0;
} catch (int) {
  return 1;
}
