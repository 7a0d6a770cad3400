// Markers have no definition, and arrive by value, by address, through variables and through wrappers.
#include "case.h"
#include <stdbool.h>

extern int enzyme_const, enzyme_dup, enzyme_out, enzyme_interleave, enzyme_byref, enzyme_width, enzyme_strong_zero;
double __enzyme_autodiff(void *, ...);
double __enzyme_fwddiff(void *, ...);
double renamed(void *, ...) __asm__("my__enzyme_autodiff_2");
void __enzyme_double(void *, size_t);

static double dot(const double *a, const double *b, size_t n) {
  __enzyme_double((void *)a, n * sizeof *a);
  double sum = 0;
  for (size_t i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}
static double cube(double x) { return x * x * x; }
static double pick(double x, bool squared, char factor) { return factor * (squared ? x * x : x); }
static double gather(const double *x, const int *at) { return x[at[0]] * x[at[1]]; }
static void copy(double *to, const double *from, int n) { memcpy(to, from, n * sizeof *to); }
static double twice(double (*g)(double), double x) { return g(g(x)); }

static double slope_of(double (*g)(double), double x) { return __enzyme_autodiff((void *)g, x); }
static double slope_of_slope_of(double (*g)(double), double x) { return slope_of(g, x); }
static void with_marker(int *marker, double *a, double *b, double *db) {
  __enzyme_autodiff((void *)dot, marker, a, b, db, 2);
}

int main(int argc, char **argv) {
  double a[2] = {2, 3}, b[2] = {5, 7}, da[2] = {0}, db[2] = {0}, x = 2, one = 1;
  __enzyme_autodiff((void *)dot, &enzyme_dup, a, da, &enzyme_const, b, 2);
  EXPECT(da[1], 7);
  int kept = enzyme_const;
  __enzyme_autodiff((void *)dot, kept, a, argc > 1 ? enzyme_dup : enzyme_dup, b, db, 2);
  EXPECT(db[1], 3);
  with_marker(&enzyme_const, a, b, db);
  EXPECT(db[1], 6);
  __enzyme_autodiff((void *)dot, enzyme_dup, a, b, enzyme_const, 2, enzyme_interleave, da, db);
  EXPECT(da[1], 14);
  EXPECT(db[1], 9);

  EXPECT(renamed((void *)cube, enzyme_strong_zero, enzyme_width, 1, enzyme_out, x), 12);
  EXPECT(__enzyme_autodiff((void *)cube, enzyme_byref, sizeof x, &x), 12);
  EXPECT(__enzyme_fwddiff((void *)cube, enzyme_byref, sizeof x, &x, &one), 12);
  EXPECT(__enzyme_autodiff((void *)pick, 3.0, 2, 'a'), 6 * 'a');
  EXPECT(slope_of_slope_of(cube, 3), 27);
  EXPECT(slope_of(sin, 0), 1);
  EXPECT(__enzyme_autodiff((void *)twice, enzyme_const, cube, 1.0), 9);
  EXPECT(__enzyme_fwddiff((void *)twice, cube, cube, 1.0, 2.0), 18);

  __enzyme_autodiff((void *)copy, a, da, b, db, argc);
  EXPECT(da[0], 0), EXPECT(db[0], 10 + 6), EXPECT(a[0], 5);

  int at[2] = {1, 1}, unused[2] = {0};
  double v[2] = {0, 1};
  EXPECT(__enzyme_fwddiff((void *)gather, a, v, at, unused), 6);
  EXPECT(__enzyme_fwddiff((void *)gather, a, v, at, at), 6);
  EXPECT(__enzyme_fwddiff((void *)gather, a, v, at, NULL), 6);
  return failures != 0;
}
