// AD_WRT_GLOBAL makes a variable active without passing it: by name, through a pointer, as a member, and as a struct.
#include "case.h"

static double viscosity = 2, table[2][2] = {{1, 2}, {3, 4}}, *row = table[1];
static struct settings { int steps; float gain; double drag; } settings = {3, 0.5f, 5};

static double model(double x) { return viscosity * x * x + row[1] * row[1] * settings.drag + settings.steps * settings.gain; }
static void square(void) { viscosity *= viscosity; }
static double slope_of_model(double x) {
  double one = 1;
  return __ad_forward(AD_WRT_GLOBAL(model, viscosity, one), x);
}

int main(void) {
  double dx = 0, dviscosity = 1, dtable[2][2] = {{0}}, ddrag = 0;
  EXPECT(__ad_reverse(AD_WRT_GLOBAL(AD_WRT_GLOBAL(model, viscosity, dviscosity), table, dtable), AD_WRT(3.0, &dx)), 99.5);
  EXPECT(dx, 12), EXPECT(dviscosity, 10), EXPECT(dtable[1][1], 40), EXPECT(dtable[1][0], 0);

  double (*volatile chosen)(double) = model;
  __ad_reverse(AD_WRT_GLOBAL(chosen, settings.drag, ddrag), 3);
  EXPECT(ddrag, 16);

  struct settings shadow = {0, 1, 1};
  EXPECT(__ad_forward(AD_WRT_GLOBAL(model, settings, shadow), 3), 19);
  __ad_reverse(AD_WRT_GLOBAL(model, settings, shadow), 3);
  EXPECT(shadow.gain, 4), EXPECT(shadow.drag, 17);

  EXPECT(__ad_forward(slope_of_model, AD_WRT(3.0, 1.0)), 6);

  dviscosity = 1;
  __ad_reverse(AD_WRT_GLOBAL(square, viscosity, dviscosity));
  EXPECT(viscosity, 4), EXPECT(dviscosity, 4);
  return failures != 0;
}
