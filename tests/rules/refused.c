// A rule's signature, and the marks of its arguments, are checked where it is stated.
// opt: -O2
// error: refused.c:\d+:\d+: error: `lacks_shadow`, the forward rule of `f`, has 3 parameters, and needs 4
// error: help: a shadow follows each real and each marked array of reals: \(double const\*, double\*, double\*, double\*\)
// error: `of_floats`, the reverse rule of `f`, has `float\*` as parameter 1, and needs `double\*`
// error: argument 1 of `f` is an array with no length
// error: argument 0 of `of_points` is no array of real, complex or whole numbers
// error: `by_value` takes or returns something other than numbers and pointers
// error: a rule needs functions that are known at compile time
// error: the solver must write exactly one array
// error: `of_floats` needs the parameters of `f`, and then a `double\*` for its values
#include <ad.h>

struct point { double x, y, z; };
void f(const double *x, double *y), of_points(const struct point *p), by_value(struct point p);
void lacks_shadow(const double *x, const double *dx, double *y);
void of_floats(const double *x, float *dx, const double *y, const double *dy);

void misuse(const double *x, double *y, struct point *p, void (*chosen)(const double *, double *)) {
  ad_apply(f, lacks_shadow, 0, AD_IN(x, 1), AD_OUT(y, 1));
  ad_apply(f, 0, of_floats, AD_IN(x, 1), AD_OUT(y, 1));
  ad_apply(f, 0, 0, AD_IN(x, 1), y);
  ad_apply(of_points, 0, 0, AD_IN(p, 1));
  ad_apply(by_value, 0, 0, *p);
  ad_apply(chosen, 0, 0, AD_IN(x, 1), AD_OUT(y, 1));
  ad_at_root(f, lacks_shadow, AD_IN(x, 1), AD_IN(y, 1));
  ad_at_root(f, of_floats, AD_IN(x, 1), AD_OUT(y, 1));
}
