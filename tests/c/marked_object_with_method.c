// A marked struct holds a function pointer, a name and jagged rows; its shadow has only the rows.
#include "case.h"

struct layer { const char *name; double (*activation)(double); int rows, *lengths; double **weights; };

static double square(double x) { return x * x; }

static double apply(const struct layer *l, const double _Complex *z) {
  double sum = strlen(l->name);
  for (int i = 0; i < l->rows; i++)
    for (int j = 0; j < l->lengths[i]; j++) sum += l->activation(l->weights[i][j]) * __imag__(*z * *z);
  return sum;
}

int main(void) {
  double a[1] = {2}, b[2] = {3, 4}, da[1] = {0}, db[2] = {0};
  struct layer l = {"top", square, 2, (int[]){1, 2}, (double *[]){a, b}}, dl = {.weights = (double *[]){da, db}};
  double _Complex z = __builtin_complex(1.0, 0.5), dz = 0;
  EXPECT(__ad_reverse(apply, AD_WRT(&l, &dl), AD_WRT(&z, &dz)), 32);
  EXPECT(da[0], 4); EXPECT(db[1], 8); EXPECT(__real__ dz, 29); EXPECT(__imag__ dz, 58);
  EXPECT(__ad_forward(apply, AD_WRT(&l, &dl), &z), 16 + 36 + 64);
  return failures != 0;
}
