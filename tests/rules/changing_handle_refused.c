// A change that the reverse sweep cannot take back is refused, if it goes through a rule's pointer.
// opt: -O2
// error: changing_handle_refused.c:16:\d+: error: this call has no body, and may change memory that the derivative of `scale` reads
// error: changing_handle_refused.c:21:\d+: error: this changes memory that the derivative of `scale` reads
#include <ad.h>

struct plan { double gain; };
void set_gain(struct plan *, double);
AD_INACTIVE(set_gain);

static double scale(struct plan *p, double x) { return p->gain * x; }
static void scale_reverse(struct plan *p, double x, double *dx, double y, double dy) { *dx += p->gain * dy; }

static double by_library(double x, struct plan *p) {
  double y = ad_apply(scale, 0, scale_reverse, p, x);
  return set_gain(p, 2), y;
}

static double by_store(double x, struct plan *p) {
  double y = ad_apply(scale, 0, scale_reverse, p, x);
  return p->gain = 2, y;
}

void requests(struct plan *p, double *dx, ad_pullback **pullback) {
  __ad_reverse(by_library, AD_WRT(1.0, dx), p);
  __ad_record(pullback, by_store, AD_WRT(1.0, dx), p);
}
