/* A chain of springs, whose energy is finite and whose gradient is not. Two beads at one place look like the cause, but
 * the infinite slope of that root does no harm. */
#include <ad.h>
#include <math.h>
#include <stdio.h>

enum { BEADS = 4 };

static double distance(const double *a, const double *b) {
  double across = a[0] - b[0], up = a[1] - b[1];
  return sqrt(across * across + up * up);
}

static double drag(double height) {
  return pow(height, 0.25); /* the planted line: its slope at 0 is infinite */
}

static double energy(const double *x) {
  double sum = 0;
  for (int i = 0; i + 1 < BEADS; i++) {
    double stretch = distance(x + 2 * i, x + 2 * i + 2) - 1;
    sum += stretch * stretch + drag(x[2 * i + 1]);
  }
  return sum;
}

int main(void) {
  double x[2 * BEADS] = {0, 1, 0, 1, 1, 0, 2, 0.5}, gradient[2 * BEADS] = {0};
  printf("energy %.3f, gradient", __ad_reverse(energy, AD_WRT(x, gradient)));
  for (int i = 0; i < 2 * BEADS; i++) printf(" %.3f", gradient[i]);
  printf("\n");
}
