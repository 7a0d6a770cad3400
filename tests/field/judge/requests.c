// The requests through a job in C.
#include "job.h"
#include <ad.h>

void forward(const double *x, double *dx, double *y, double *dy) {
  __ad_forward(evaluate, AD_WRT(x, dx), AD_WRT(y, dy));
}

void reverse(const double *x, double *dx, double *y, double *dy) {
  __ad_reverse(evaluate, AD_WRT(x, dx), AD_WRT(y, dy));
}
