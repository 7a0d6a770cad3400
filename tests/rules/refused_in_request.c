// What would give a rule a wrong or a missing derivative is refused once a request meets it.
// opt: -O2
// error: refused_in_request.c:\d+:\d+: error: `scale` has no forward rule
// error: argument 0 of `through` may reach active memory, and has no shadow in the rule
// error: `leaky` has a rule for its arguments, and also uses the active variable `hidden`
// error: this request changes `factor`, which the reverse sweep of this call reads later
// error: argument 0 of `through` points at memory that may change before the reverse rule reads it
// error: a request that is split in two cannot be differentiated again
#include <ad.h>
#include <stdlib.h>

static double factor, hidden;
struct options { double weight; };

static double scale(double x) { return factor * x; }
static void scale_reverse(double x, double *dx, double y, double dy) { *dx += factor * dy; }
static double scaled(double x) { return ad_apply(scale, 0, scale_reverse, x); }
static double rescaled(double x) {
  for (int k = 1; k < 4; k++) factor = k, x = scaled(x);
  return x;
}

static double through(const struct options *o, double x) { return o->weight * x; }
static void through_reverse(const struct options *o, double x, double *dx, double y, double dy) { *dx += o->weight * dy; }
static double in_handle(double x) { return ad_apply(through, 0, through_reverse, &(struct options){x}, x); }
static double on_heap(double x) {
  struct options *o = malloc(sizeof *o);
  for (int k = 1; k < 4; k++) o->weight = k, x = ad_apply(through, 0, through_reverse, o, x);
  return x;
}

static double leaky(double x) { return hidden * x; }
static double leaking(double x) { return hidden = x, ad_apply(leaky, 0, scale_reverse, x); }

static double split(double x) {
  ad_pullback *p;
  double dx = 0;
  __ad_record(&p, scale, AD_WRT(x, &dx)), ad_pull_back(p, 1);
  return dx;
}

int main(void) {
  double dx = __ad_forward(scaled, AD_WRT(1.0, 1.0)) + __ad_forward(split, AD_WRT(1.0, 1.0));
  __ad_reverse(rescaled, AD_WRT(1.0, &dx));
  __ad_reverse(in_handle, AD_WRT(1.0, &dx));
  __ad_reverse(on_heap, AD_WRT(1.0, &dx));
  __ad_reverse(leaking, AD_WRT(1.0, &dx));
}
