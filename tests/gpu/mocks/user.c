// The program that the mock drivers serve. Each array is 32 MiB. With an argument it keeps them on the device.
#include <ad.h>
#include <stdio.h>

enum { N = 4 << 20 };
static double x[N], y[N];

static double square(double x) { return x * x; }
static void slopes(long i, const double *x, float factor, double *y) { y[i] = __ad_forward(square, AD_WRT(x[i], factor)); }
static double total(long i, const double *y) { return y[i]; }

int main(int argc, char **argv) {
  for (long i = 0; i < N; i++) x[i] = i % 4;
  if (argc > 1) ad_device_keep(x, sizeof x), ad_device_keep(y, sizeof y);
  // The marks allow more than the functions do.
  __ad_offload(slopes, N, AD_INOUT(x, N), 0.5f, AD_INOUT(y, N));
  double sum = __ad_offload(total, N, AD_IN(y, N)) + __ad_offload(total, 3, AD_IN(y, N));
  ad_device_release(x), ad_device_release(y);
  printf("%s %.0f %g\n", ad_device_name(), sum, y[N - 1]);
  return 0;
}
