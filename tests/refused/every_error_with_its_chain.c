// error: :12:\d+: error: `lookup`
// error: :13:\d+: note: `middle` is called here
// error: :14:\d+: error: `interpolate`
// error: :15:\d+: note: .*`outer`
// error: :16:\d+: note: .*requested
// error: AD_PARTIAL\(lookup
// opt: -O0 "-O2 -g"
// Two faults are both reported, each with the calls that lead to it.
#include "case.h"

double lookup(double), interpolate(const double *);
static double middle(double x) { return lookup(x) * x; }
static double outer(double x) { return middle(x) + 1; }
static double other(const double *x) { return interpolate(x); }
static double f(const double *x) { return outer(x[0]) + other(x); }
CASE(1, AT(2))
