// Registered rules win over the body, even wrong ones. They get their tape back, and each call's own arguments.
// needs-inlining
// processor: x86_64
#include "case.h"

double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
static int augmented, reversed;

// The rules say that the slope is 100 x.
static NOINLINE void square(const double *x, double *y) { *y = *x * *x; }
static void *square_augmented(const double *x, const double *dx, double *y, double *dy) {
  return augmented++, *y = *x * *x, NULL;
}
static void square_reverse(const double *x, double *dx, const double *y, double *dy, void *tape) {
  reversed++, *dx += 100 * *x * *dy, *dy = 0;
}
static void square_forward(const double *x, const double *dx, double *y, double *dy) { *y = *x * *x, *dy = 100 * *x * *dx; }
void *__enzyme_register_gradient_square[] = {square, square_augmented, square_reverse};
void *__enzyme_register_derivative_square[] = {square, square_forward};

static double squared(double x) {
  double y;
  square(&x, &y);
  return y;
}
static double twice(double x, int n) {
  for (int i = 0; i < n; i++) x = squared(x);
  return x;
}

struct taped { double *tape, value; };
struct pair { double first, second; };
static double power(double x, int n, double scale) { return scale * ad_stop(pow(x, n)); }
static struct taped power_augmented(double x, int n, double scale) {
  double *tape = malloc(sizeof *tape);
  *tape = pow(x, n - 1);
  return (struct taped){tape, scale * *tape * x};
}
static struct pair power_reverse(double x, int n, double scale, double seed, double *tape) {
  struct pair gradients = {seed * scale * n * *tape, seed * *tape * x};
  return free(tape), gradients;
}
static double power_forward(double x, double dx, int n, double scale, double dscale, double *tape) {
  double tangent = (scale * n * dx + x * dscale) * *tape;
  return free(tape), tangent;
}
void *__enzyme_register_gradient_power[] = {power, power_augmented, power_reverse};
void *__enzyme_register_splitderivative_power[] = {power, power_augmented, power_forward};

static double f(double x) { return power(x, 3, x) * power(x, 1, 2); }
static double slope_of_f(double x) { return __enzyme_autodiff(f, x); }

int main(void) {
  EXPECT(__enzyme_autodiff(twice, 3.0, 2), 300 * 900);
  EXPECT(augmented, 2);
  EXPECT(reversed, 2);
  EXPECT(__enzyme_fwddiff(twice, 3.0, 1.0, 2), 300 * 900);
  EXPECT(slope_of_f(2), 160);
  EXPECT(__enzyme_fwddiff(f, 2.0, 1.0), 160);
  EXPECT(__enzyme_fwddiff(slope_of_f, 2.0, 1.0), 320);
  return failures != 0;
}
