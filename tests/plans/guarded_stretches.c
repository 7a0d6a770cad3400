// A stretch of a block runs without guards, and again with them after a NaN. A zero derivative must still stay zero
// through an infinite slope, and what the stretch stores must be stored once.
#include "case.h"

static volatile int size = 19, chosen = 5;
static int neighbour[19];
static double depth[19];

static void scatter(const double *x, double *out, int n) {
  for (int i = 0; i < n; i++) {
    double a = x[i], b = x[neighbour[i]], share = a * b / depth[i];
    out[i] = share * a + sqrt(b) / depth[i];
  }
}

static double recurrence(const double *x, int n) {
  double state = 1, kept = 0;
  for (int i = 0; i < n; i++) {
    double speed = state * x[i] / depth[i], drag = speed * speed / (1 + x[i]);
    kept += depth[i] > 0 ? drag : 0, state = state / (1 + x[i] * x[i]) + x[i];
  }
  return kept;
}

static double one_output(const double *x) {
  double out[19];
  scatter(x, out, size);
  return out[chosen] + out[chosen + 2];
}
static double through_steps(const double *x) { return recurrence(x, size); }
static double padded(double f(const double *), const double *few) {
  double x[19];
  for (int i = 0; i < 19; i++) x[i] = few[i % 3];
  return f(x);
}
static double scattered(const double *x) { return padded(one_output, x); }
static double stepped(const double *x) { return padded(through_steps, x); }

REQUESTS(scattered)
REQUESTS(stepped)
int main(void) {
  for (int i = 0; i < 19; i++) neighbour[i] = i * 7 % 19, depth[i] = i % 4 == 2 ? 0 : 1 + i;
  CHECK(scattered, 3, AT(0.5, 2, 1.25));
  CHECK(stepped, 3, AT(0.5, 2, 1.25));
  return failures != 0;
}
