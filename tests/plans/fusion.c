// Loops that hand an array on element by element become one. Near misses follow: each would change if it were fused.
// opt: -O0 -O2
#include "case.h"

static volatile int size = 21;

static double chain(const double *x) {
  int n = size;
  double *a = calloc(n + 1, sizeof *a), *b = calloc(n + 1, sizeof *b), sum = 0;
  for (int i = 0; i < n; i++) a[i] = sin(x[0] * i) * x[1];
  for (int i = 0; i < n; i++) b[i] = a[i] * a[i] + x[2];
  for (int i = 0; i < n; i++) a[i] += a[i] * b[i];
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  sum += b[n / 2];
  free(a), free(b);
  return sum;
}

#define NEAR_MISS(name, between, second)                          \
  static double name(const double *x) {                           \
    int n = size;                                                 \
    double *a = calloc(n + 2, sizeof *a), *b = calloc(n + 2, sizeof *b), sum = 0; \
    for (int i = 0; i < n + 2; i++) b[i] = cos(x[1] * i);         \
    for (int i = 0; i < n; i++) a[i] = sin(x[0] * i) * b[i];      \
    between;                                                      \
    second;                                                       \
    sum += a[n - 1] * b[n / 2];                                   \
    free(a), free(b);                                             \
    return sum;                                                   \
  }
NEAR_MISS(looks_ahead, , for (int i = 0; i < n; i++) sum += a[i] * a[i + 1])
NEAR_MISS(writes_ahead, , for (int i = 0; i < n; i++) b[i + 1] = a[i] * x[2])
NEAR_MISS(shorter, , for (int i = 0; i < n - 1; i++) sum += a[i] * a[i])
NEAR_MISS(read_between, double last = a[n - 2], for (int i = 0; i < n; i++) sum += a[i] * last)
NEAR_MISS(written_between, b[3] = x[2], for (int i = 0; i < n; i++) sum += a[i] * b[i])
NEAR_MISS(conditional, , if (x[2] < 0) for (int i = 0; i < n; i++) sum += a[i] * a[i])

#define ALL(each) \
  each(chain) each(looks_ahead) each(writes_ahead) each(shorter) each(read_between) each(written_between) each(conditional)
ALL(REQUESTS)

int main(void) {
#define TRY(f) CHECK(f, 3, AT(0.07, 0.09, 0.4), TOLERANCE(1e-7));
  ALL(TRY)
  return failures != 0;
}
