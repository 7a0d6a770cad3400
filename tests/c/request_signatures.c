// Requests for functions whose parameters and results are not plain doubles, some split over two registers.
#include "case.h"

struct point { double x, y; };
struct large { double values[5]; };

static float narrow(float a, short k, float b) { return a * b * k; }
static long double wide(long double a, const long double *b) { return a * a * *b; }
static double after_structs(struct point p, struct large l, double t) { return p.y * l.values[4] * t * t; }
static int counted(const double *x, double *out) { return *out = *x * *x, 7; }
static double many(double a, double b, double c, double d, double e, double f, double g, double h, double i, double j) {
  return a * b + c * d + e * f + g * h + i * j * j;
}
static double matrix(int n, double m[n][n]) { return m[0][1] * m[1][0]; }
static double constant(double x) { return (void)x, 4; }

int main(void) {
  float da = 1;
  EXPECT(__ad_reverse(narrow, AD_WRT(2.0f, &da), 3, 5), 30); EXPECT(da, 16);
  EXPECT(__ad_differentiate(narrow, 2)(2, 3, 5), 6);
  long double b = 3, db = 0, dwide = 0;
  EXPECT(__ad_reverse(wide, AD_WRT(2.0L, &dwide), AD_WRT(&b, &db)), 12); EXPECT(dwide, 12); EXPECT(db, 4);
  EXPECT(__ad_forward(wide, AD_WRT(2.0L, 1), AD_WRT(&b, &db)), 28);
  struct point p = {1, 2};
  struct large l = {{[4] = 3}};
  double dt = 0;
  EXPECT(__ad_reverse(after_structs, p, l, AD_WRT(5.0, &dt)), 150); EXPECT(dt, 60);
  EXPECT(__ad_differentiate(after_structs, 2)(p, l, 5), 60);
  double x = 3, dx = 0, out, dout = 1;
  EXPECT(__ad_reverse(counted, AD_WRT(&x, &dx), AD_WRT(&out, &dout)), 7); EXPECT(dx, 6);
  EXPECT(__ad_forward(counted, AD_WRT(&x, &dx), AD_WRT(&out, &dout)), 0); EXPECT(dout, 36);
  EXPECT(__ad_differentiate(many, 9)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 180);
  double m[2][2] = {{1, 2}, {3, 4}}, dm[2][2] = {{0}};
  EXPECT(__ad_reverse(matrix, 2, AD_WRT(m, dm)), 6); EXPECT(dm[0][1], 3);
  EXPECT(__ad_reverse(constant, AD_WRT(1.0, &dx)), 4); EXPECT(dx, 6);
  EXPECT(__ad_reverse(constant, 1.0), 4); EXPECT(__ad_forward(narrow, 1, 2, 3), 0);
  EXPECT(__ad_differentiate(sin, 0)(0), 1); EXPECT(__ad_forward(pow, AD_WRT(3.0, 1.0), 2), 6);
  return failures != 0;
}
