// Read-only pages and neighbours of marked memory must never be written, not even with the value that they hold.
// opt: -O0 -O2 "-O3 -march=native"
#include "case.h"
#include <sys/mman.h>

enum { PAGE = 4096, COUNT = 37 };

// The last COUNT doubles before a page that cannot be touched.
static double *at_edge(double value, int protection) {
  char *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  double *values = (double *)(pages + PAGE) - COUNT;
  for (int i = 0; i < COUNT; i++) values[i] = value;
  mprotect(pages, PAGE, protection), mprotect(pages + PAGE, PAGE, PROT_NONE);
  return values;
}

static double f(const double *x, const double *data, int n, int valid) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += i < valid ? x[i] * data[i] * (i + 1 < valid ? x[i + 1] : 1) : 1;
  return sum;
}

int main(void) {
  double *x = at_edge(2, PROT_READ), *data = at_edge(3, PROT_READ), *dx = at_edge(0, PROT_READ | PROT_WRITE);
  volatile int n = 2 * COUNT, valid = COUNT;
  EXPECT(__ad_reverse(f, AD_WRT(x, dx), data, n, valid), 36 * 12 + 6 + COUNT);
  EXPECT(dx[0], 6); EXPECT(dx[1], 12); EXPECT(dx[COUNT - 1], 9);
  EXPECT(__ad_forward(f, AD_WRT(x, at_edge(1, PROT_READ)), data, n, valid), 36 * 12 + 3);
  return failures != 0;
}
