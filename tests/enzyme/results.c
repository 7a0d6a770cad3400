// What a request yields is fitted to the declared type, however the ABI passes either.
// processor: x86_64
#include "case.h"

int enzyme_const, enzyme_primal_return, enzyme_const_return, enzyme_active_return, enzyme_dup_return, enzyme_noret;
typedef struct { double a, b; } two;
typedef struct { double a, b, c; } three;
typedef struct { two value, tangent; } two_twice;
typedef struct { three value, tangent; } three_twice;
typedef struct { float a, b, c; } floats;
typedef struct { int status; double gradient; } mixed;
double __enzyme_autodiff(void *, ...), __enzyme_fwddiff(void *, ...);
two __enzyme_autodiff_two(void *, ...), __enzyme_fwddiff_two(void *, ...);
three __enzyme_autodiff_three(void *, ...), __enzyme_fwddiff_three(void *, ...);
two_twice __enzyme_fwddiff_two_twice(void *, ...);
three_twice __enzyme_fwddiff_three_twice(void *, ...);
floats __enzyme_autodiff_floats(void *, float, float, float);
mixed __enzyme_autodiff_mixed(void *, ...);
long double __enzyme_autodiff_long(void *, ...);

static double area(double x, double y) { return x * x * y; }
static float volume(float x, float y, float z) { return x * y * z; }
static long double square(long double x) { return x * x; }
static two powers(double x) { return (two){x * x, x * x * x}; }
static three more_powers(double x) { return (three){7, x * x, x * x * x}; }
static double of_two(two p) { return p.a * p.b * p.b; }
static double of_three(three p) { return p.a *= p.b * p.c; }
static double also_writes(double x, double *out) { return *out = x * x, x * x * x; }
static int with_status(double x, double *out) { return *out = x * x, 4; }

int main(void) {
  three all = __enzyme_autodiff_three((void *)area, enzyme_primal_return, 3.0, 2.0);
  EXPECT(all.a, 18), EXPECT(all.b, 12), EXPECT(all.c, 9);
  EXPECT(__enzyme_autodiff((void *)area, enzyme_active_return, enzyme_noret, 3.0, 2.0), 12);
  two both = __enzyme_fwddiff_two((void *)area, enzyme_dup_return, enzyme_primal_return, 3.0, 1.0, enzyme_const, 2.0);
  EXPECT(both.a, 18), EXPECT(both.b, 12);
  floats sides = __enzyme_autodiff_floats((void *)volume, 2, 3, 5);
  EXPECT(sides.a, 15), EXPECT(sides.b, 10), EXPECT(sides.c, 6);
  EXPECT(__enzyme_autodiff_long((void *)square, 4.0L), 8);

  EXPECT(__enzyme_autodiff((void *)powers, 2.0), 4 + 12);
  all = __enzyme_autodiff_three((void *)powers, enzyme_primal_return, 2.0);
  EXPECT(all.a, 4), EXPECT(all.b, 8), EXPECT(all.c, 16);
  both = __enzyme_fwddiff_two((void *)powers, 2.0, 1.0);
  EXPECT(both.a, 4), EXPECT(both.b, 12);
  two_twice pair = __enzyme_fwddiff_two_twice((void *)powers, enzyme_primal_return, 2.0, 1.0);
  EXPECT(pair.value.b, 8), EXPECT(pair.tangent.b, 12);
  all = __enzyme_fwddiff_three((void *)more_powers, 2.0, 1.0);
  EXPECT(all.a, 0), EXPECT(all.b, 4), EXPECT(all.c, 12);
  three_twice large = __enzyme_fwddiff_three_twice((void *)more_powers, enzyme_primal_return, 2.0, 1.0);
  EXPECT(large.value.a, 7), EXPECT(large.value.c, 8), EXPECT(large.tangent.a, 0), EXPECT(large.tangent.c, 12);

  both = __enzyme_autodiff_two((void *)of_two, (two){2, 3});
  EXPECT(both.a, 9), EXPECT(both.b, 12);
  three point = {2, 3, 5}, shadow = {1, 0, 0};
  EXPECT(__enzyme_fwddiff((void *)of_three, point, shadow), 15);
  __enzyme_autodiff((void *)of_three, point, &shadow);
  EXPECT(point.a, 2), EXPECT(shadow.a, 16), EXPECT(shadow.c, 6);

  double out, seed = 1;
  both = __enzyme_autodiff_two((void *)also_writes, enzyme_const_return, enzyme_primal_return, 3.0, &out, &seed);
  EXPECT(both.a, 27), EXPECT(both.b, 6), EXPECT(seed, 0);
  seed = 2;
  mixed status = __enzyme_autodiff_mixed((void *)with_status, enzyme_primal_return, 3.0, &out, &seed);
  EXPECT(status.status, 4), EXPECT(status.gradient, 12);
  return failures != 0;
}
