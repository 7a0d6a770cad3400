// The surface of a cylinder, and how it changes with the radius and the height.
#include <ad.h>
#include <math.h>
#include <stdio.h>

static double area(double r, double h) { return 2 * M_PI * r * (r + h); }

int main(void) {
  double r = 1, h = 2;

  // One derivative, as a function with the signature of area.
  double (*area_by_r)(double, double) = __ad_differentiate(area, 0);
  printf("d area / d r = %.6f\n", area_by_r(r, h));

  // The value and the whole gradient, in one call.
  double dr = 0, dh = 0;
  double value = __ad_reverse(area, AD_WRT(r, &dr), AD_WRT(h, &dh));
  printf("area = %.6f, gradient = (%.6f, %.6f)\n", value, dr, dh);
}
