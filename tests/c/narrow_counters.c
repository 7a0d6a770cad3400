// Loop counters that wrap round, count down unsigned, halve, or are reals; the reverse sweep must retrace each.
#include "case.h"

static double f(const double *x) {
  double y = x[0];
  unsigned char first = x[0] > 0 ? 250 : 0;
  for (unsigned char i = first; i != 4; i++) y = sin(y + x[i % 3]);
  for (size_t i = first / 50; i-- > 0;) y = y * cos(x[i % 3]) + 0.1;
  for (int i = first; i; i /= 2) y += 0.1 * y * x[i % 3];
  for (signed char i = -120; i < 100; i += 55) y += 0.001 * i * sin(y);
  for (unsigned i = -3u + first % 2; i != 2; i++) y *= 1 + 0.1 * x[i % 3];
  for (unsigned char i = first, k = 0; k < 200; k++, i += 3) y += 0.001 * i * cos(y) * x[i >> 7];
  for (double t = x[2]; t < 2; t += x[0]) y += t * sin(y);
  for (__int128 i = 0; i < first / 100; i++) y *= x[i];
  return y;
}
CASE(3, AT(0.7, -1.3, 0.4))
