// A function with a rule also reads an active global, which the rule cannot speak for.
// may-refuse
#include "case.h"

static double gain;
static double amplify(double x) { return gain * x; }
static double amplify_slope(double x) { return (void)x, gain; }
AD_PARTIAL(amplify, 0, amplify_slope);

static double f(const double *x) { return gain = x[1], amplify(x[0]); }
CASE(2, AT(1.5, 2))
