// error: missing_partial\.c:10:
// error: AD_PARTIAL\(drag, 1
// The rules cover one argument, and the other is active too.
#include "case.h"

static double drag(double speed, double area) { return speed * area; }
static double drag_by_speed(double speed, double area) { return (void)speed, area; }
AD_PARTIAL(drag, 0, drag_by_speed);

static double f(const double *x) { return drag(x[0], x[1]); }
CASE(2, AT(2, 3))
