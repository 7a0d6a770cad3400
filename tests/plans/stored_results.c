// The last stores through marked arguments are seeded on entry and made after the reverse sweep, even where they
// overwrite an input or each other. Temporaries leave their loops, and arrays of run-time size the stack.
#include "case.h"

static void two_sums(int n, const double *x, double *squares, double *cubes) {
  double weight[n], s = 0, c = 0;
  for (int i = 0; i < n; i++) weight[i] = x[i] * x[i];
  for (int i = 0; i < n; i++) {
    double *scratch = malloc(n * sizeof *scratch);
    for (int j = 0; j < n; j++) scratch[j] = weight[j] * x[i];
    s += x[i] * x[i], c += scratch[i];
    free(scratch);
  }
  *squares = s, *cubes = 2 * c;
}

int main(void) {
  volatile int n = 3;
  // The places of the two results among x[0..2] and two outputs, and then the adjoints.
  const double cases[][7] = {{3, 4, 1 + 8 + 30, 2 + 16 + 120, 3 + 24 + 270, 0, 0},
                             {3, 3, 1 + 24, 2 + 96, 3 + 216, 0, 5},
                             {0, 2, 2 + 18, 2 + 4 + 72, 6 + 162, 4, 5}};
  for (int k = 0; k < 3; k++) {
    double x[] = {1, 2, 3, 0, 0}, dx[] = {1, 2, 3, 4, 5};
    int s = cases[k][0], c = cases[k][1];
    __ad_reverse(two_sums, n, AD_WRT(x, dx), AD_WRT(x + s, dx + s), AD_WRT(x + c, dx + c));
    EXPECT(x[s], s == c ? 72 : 14);
    EXPECT(x[c], 72);
    for (int i = 0; i < 5; i++) EXPECT(dx[i], cases[k][2 + i]);
  }
  return failures != 0;
}
