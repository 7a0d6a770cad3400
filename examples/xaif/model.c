#include <ad.h>
#include <math.h>
#include <stdio.h>

static double head(double x) {
  double h = exp(x * x * x);
  return sin(h * x);
}

static double total(const double *x, int n, double limit) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += head(x[i]);
    if (sum > limit) break;
  }
  return sum;
}

int main(void) {
  double x[] = {0.3, 0.5, 0.7, 0.9}, direction[] = {1, 2, 3, 4}, gradient[4] = {0};
  double slope = __ad_forward(total, AD_WRT(x, direction), 4, 1.5);
  double value = __ad_reverse(total, AD_WRT(x, gradient), 4, 1.5);
  printf("%12.8f%12.8f\n", value, slope);
  printf("%12.8f%12.8f%12.8f%12.8f\n", gradient[0], gradient[1], gradient[2], gradient[3]);
  return 0;
}
