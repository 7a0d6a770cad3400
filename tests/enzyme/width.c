// enzyme_width takes its shadows in a row or at a stride, wherever it stands, and yields one result for each lane.
#include "case.h"

extern int enzyme_width, enzyme_dup, enzyme_dupv, enzyme_dupnoneedv, enzyme_const, enzyme_out, enzyme_interleave,
    enzyme_primal_return;
typedef struct { double at[2]; } two;
typedef struct { double at[3]; } three;
typedef struct { double at[4]; } four;
two __enzyme_fwddiff2(void *, ...);
three __enzyme_fwddiff3(void *, ...);
four __enzyme_autodiff4(void *, ...);
void __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);

static double cubic(double a, double b) { return a * a * b; }
static void scale(const double *x, double *y, int n) {
  for (int i = 0; i < n; i++) y[i] = x[i] * x[0];
}

int main(void) {
  two pair = __enzyme_fwddiff2(cubic, enzyme_width, 2, 3.0, 1.0, 0.0, 5.0, 0.0, 1.0);
  EXPECT(pair.at[0], 30), EXPECT(pair.at[1], 9);
  pair = __enzyme_fwddiff2(cubic, enzyme_width, 2, enzyme_dup, 3.0, 5.0, enzyme_interleave, 1.0, 0.0, 0.0, 2.0);
  EXPECT(pair.at[0], 30), EXPECT(pair.at[1], 18);
  three valued = __enzyme_fwddiff3(cubic, enzyme_primal_return, 3.0, 1.0, 2.0, enzyme_width, 2, enzyme_const, 5.0);
  EXPECT(valued.at[0], 45), EXPECT(valued.at[1], 30), EXPECT(valued.at[2], 60);
  four gradients = __enzyme_autodiff4(cubic, enzyme_width, 2, 3.0, 5.0);
  EXPECT(gradients.at[0], 30), EXPECT(gradients.at[1], 30), EXPECT(gradients.at[2], 9), EXPECT(gradients.at[3], 9);

  double x[] = {2, 3}, y[2], dx[2][2] = {{0}}, dy[2][2] = {{1, 0}, {0, 1}};
  __enzyme_autodiff(scale, enzyme_width, 2, x, dx[0], dx[1], y, dy[0], dy[1], 2);
  EXPECT(dx[0][0], 4), EXPECT(dx[0][1], 0), EXPECT(dx[1][0], 3), EXPECT(dx[1][1], 2), EXPECT(dy[1][1], 0);
  volatile int stride = sizeof dx[0];
  __enzyme_fwddiff(scale, enzyme_width, 2, enzyme_dupv, stride, x, dx, enzyme_dupnoneedv, sizeof dy[0], y, dy, 2);
  EXPECT(dy[0][0], 16), EXPECT(dy[0][1], 12), EXPECT(dy[1][0], 12), EXPECT(dy[1][1], 13);
  return failures != 0;
}
