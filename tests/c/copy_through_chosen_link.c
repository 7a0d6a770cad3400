// Little is known of where a pointer from an array of structs points, so only the marked type shows what a copy moves.
#include "case.h"

struct record { int count; float weight; double value, *link; char tag; double pair[2]; };
static volatile int size = 2;

static double f(const double *x) {
  double sum = 0;
  for (int i = 0, n = size; i < n; i++) {
    double t[16] = {0};
    struct record r[3];
    for (int k = 0; k < 3; k++) {
      r[k].count = k, r[k].tag = 'a', r[k].value = k + 1;
      r[k].pair[0] = x[i] > 0.1 ? t[i] : 0.27, r[k].pair[1] = 0.125 * i;
      r[k].link = t;
    }
    memmove(&r[n % 3].link[i], &x[i + i], sizeof(double));
    t[i + i] += 0.1 * r[n % 3].value * r[n % 3].count + r[0].pair[1];
    for (int k = 0; k < n + 2; k++) sum += t[k] * t[k];
    sum += x[0] * x[2];
  }
  return sum;
}
CASE(3, AT(0.3, 0.7, 0.9))
