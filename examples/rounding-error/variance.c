/* The variance of readings far from 0, by the textbook formula, in `float`. The same source in `double` gives the truth. */
#include <ad.h>
#include <math.h>
#include <stdio.h>

#ifndef REAL
#define REAL float
#endif
typedef REAL real;
enum { READINGS = 200, TRIALS = 100 };

static real variance(const real *readings) {
  double sum = 0;
  real squares = 0;
  for (int i = 0; i < READINGS; i++) {
    real calibrated = readings[i] * (real)1.25;
    sum += calibrated;
    squares += calibrated * calibrated; /* the planted line: a large sum, most of which cancels below */
  }
  return (squares - sum * sum / READINGS) / READINGS;
}

int main(void) {
  for (int trial = 0; trial < TRIALS; trial++) {
    real readings[READINGS], gradient[READINGS] = {0};
    for (int i = 0; i < READINGS; i++) readings[i] = (float)(100 + 3 * sin(trial + 1.7 * i * i));
    printf("%.17g\n", __ad_reverse(variance, AD_WRT(readings, gradient)));
  }
}
