// A rerun must see a stream's flags as the first run did, though asking for them writes nothing.
#include "case.h"

static char text[] = "1 2 3 4 5 6 7";
static FILE *in;
static volatile int steps = 20;

static double f(const double *x) {
  double u = x[0], forcing = 1;
  rewind(in);
  for (int t = 0, n = steps; t < n; t++) {
    ad_checkpoint(3);
    if (t == 12) fputc('a', in);
    if (fscanf(in, "%lf", &forcing) != 1) forcing = 0.5;
    u = feof_unlocked(in) ? sin(u) * x[1] + 0.5 : u + cos(u * forcing / 10) * x[1];
    u *= ferror(in) ? 1.1 : 1.3;
  }
  return u;
}
REQUESTS(f)

int main(void) {
  in = fmemopen(text, sizeof text - 1, "r");
  CHECK(f, 2, AT(0.3, 0.7));
  return failures != 0;
}
