// A real that is not aligned is cleared, and does not stop the copy of others that are. No offset is known.
#include "case.h"
#include <string.h>

typedef struct __attribute__((packed)) { char kind; double value; } item;
static item storage[2];
static double reals[6];
static item *volatile items = storage;
static double *volatile first = reals, *volatile second = reals + 3;
static volatile int count = 3;

static double f(const double *x) {
  double *a = first, *b = second;
  item *packed = items;
  int n = count;
  packed[0].value = x[1] * x[2], packed[1].value = x[0] * x[1];
  memset(&packed[1].value, 0, (n - 2) * sizeof(double));
  for (int i = 0; i < n; i++) a[i] = x[i] * x[0];
  memcpy(b, a, n * sizeof *a);
  return (a[0] * b[1] + a[1] * b[2]) * (packed[0].value + packed[1].value);
}
CASE(3, AT(0.3, 0.7, 1.1))
