// An inner request that may unwind allocates a shadow in one arm of `realloc`, and a record must clear it there.
#include "case.h"

static double scale[2] = {1, 1};

NOINLINE static double grown(double *a, const double *w, int n) {
  double *t = malloc(n * sizeof *t);
  for (int k = 0; k < n; k++) t[k] = a[k] * a[k] * a[k] * a[k] * w[k];
  t = realloc(t, 2 * n * sizeof *t + 64);
  double result = t[0] + t[1];
  free(t);
  return result;
}

static double tangent(double *a, int n) { return __ad_forward(grown, AD_WRT(a, ((double[]){1, 0})), scale, n); }
static double curvature(double *a, int n) { return __ad_forward(tangent, AD_WRT(a, ((double[]){1, 0})), n); }

int main(void) {
  volatile int n = 2;
  double a[2] = {2, 3}, da[2] = {0, 0};
  ad_pullback *record;
  EXPECT(__ad_record(&record, curvature, AD_WRT(a, da), n), 48);
  for (int times = 1; times <= 2; times++) {
    ad_pull_back(record, 1);
    EXPECT(da[0], 48 * times);
  }
  ad_release(record);
  return failures != 0;
}
