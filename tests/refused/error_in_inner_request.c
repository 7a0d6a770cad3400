// error: error_in_inner_request\.c:7:.*`table_slope`
// error: error_in_inner_request\.c:11:
// The first derivative has a rule, but the second needs the derivative of that rule, which has no body.
#include "case.h"

double table(double), table_slope(double);
static double inner(double y) { return table(y); }
AD_PARTIAL(table, 0, table_slope);

static double f(const double *x) { return __ad_forward(inner, AD_WRT(x[0], 1.0)); }
CASE(1, AT(2))
