// error: malformed_rules\.c:12:
// error: malformed_rules\.c:13:
// error: malformed_rules\.c:14:
// error: malformed_rules\.c:15:
// Rules for an argument that is missing or an integer, with a partial of another signature, and for an integer result.
#include "case.h"

static double scaled(double x, int n) { return x * n; }
static double one_argument(double x) { return x; }
static int sign(double x) { return x > 0; }

AD_PARTIAL(scaled, 2, scaled);
AD_PARTIAL(scaled, 1, scaled);
AD_PARTIAL(scaled, 0, one_argument);
AD_PARTIAL(sign, 0, sign);

static double f(const double *x) { return scaled(x[0], 2); }
CASE(1, AT(2))
