// The compiler folds a constant into its uses, so its derivative would silently be 0.
// error: constant_global\.c:10:\d+: error: AD_WRT_GLOBAL marks a constant
#include <ad.h>

static const double gravity = 9.81;
static double weight(double mass) { return mass * gravity; }

int main(void) {
  double shadow = 0;
  return __ad_reverse(AD_WRT_GLOBAL(weight, gravity, shadow), 2) > 0;
}
