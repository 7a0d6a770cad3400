// Following a tie's flags shows that some paths can only abort. What they call must still be there.
#include "case.h"

static volatile int failed;
static int complaints;
// It calls itself, so it is never inlined.
static void complain(int times) {
  if (times > 0) complain(times - 1), complain(times - 2), complaints += failed;
}

static int step(double x, double *y) {
  for (int round = 0; round < 3 + failed; round++) {
    volatile int status = failed;
    if (status) return complain(status), -1;
    if (x != 0) *y += x * *y;
  }
  return 0;
}

static double model(const double *x) {
  double y = x[1];
  if (step(x[0], &y) != 0) abort();
  return y;
}

REQUESTS(model)
int main(void) {
  CHECK(model, 2, AT(0, 2), GRADIENT(6, 1));
  return failures != 0;
}
