// A solution at which the equation is singular has no derivative.
// opt: -O2
// run-error: singular.c:\d+:\d+: error: cannot solve for the derivative of what `solve` found
#include <ad.h>

static void residual(double a, const double *x, double *r) { *r = *x * *x - a; }
static void solve(double a, double *x) { *x = a; }
static double root(double a) { return ad_at_root(solve, residual, a, AD_OUT(&a, 1)), a; }

int main(void) { return __ad_differentiate(root, 0)(0) == 0; }
