#include <ad.h>

double rust_density(double height);

/* Calls back into Rust. */
double drag(const double *speeds, int count, double height) {
  double sum = 0;
  for (int i = 0; i < count; i++) sum += speeds[i] * speeds[i];
  return rust_density(height) * sum;
}

/* A request in C that reaches Rust. */
double density_slope(double height) { return __ad_forward(rust_density, AD_WRT(height, 1.0)); }
