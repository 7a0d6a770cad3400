// Packed structs are copied in memory that existed before the request, where no offset is known.
// may-refuse
#include "case.h"
#include <string.h>

typedef struct __attribute__((packed)) { char kind; double value; } item;
static item storage[6];
static item *volatile first = storage, *volatile second = storage + 3;
static volatile int count = 3;

static double f(const double *x) {
  item *a = first, *b = second;
  int n = count;
  for (int i = 0; i < n; i++) a[i].value = x[i] * x[0];
  memcpy(b, a, n * sizeof *a);
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i].value * b[(i + 1) % n].value;
  return sum;
}
CASE(3, AT(0.3, 0.7, 1.1))
