// Blocks of thousands of instructions are cut into pieces: alone, and in a loop whose values outlive them.
// opt: -O0 "-O2 -g"
#include "case.h"

#define TEN(statement) statement statement statement statement statement statement statement statement statement statement
#define STEP a += 0.01 * sin(b) * x[0], b -= 0.01 * a / (1 + x[1] * x[1]), small = small * 0.5f + (a > -99);
static volatile int steps = 3;

static double straight(const double *x) {
  double a = x[0], b = x[1];
  float small = 0;
  TEN(TEN(STEP STEP))
  return a * b + small;
}

static double looped(const double *x) {
  double a = x[0], b = x[1], kept[2] = {0};
  float small = 0;
  for (int t = 0, end = steps; t < end; t++) {
    TEN(TEN(STEP))
    kept[t % 2] += a;
    TEN(TEN(STEP))
  }
  return a * b + kept[0] * kept[1] + small;
}

// At x[2] = 0, a tangent of 0 meets an infinite slope, so the copy with guards runs. That one is cut as well.
static double rooted(const double *x) {
  double a = x[0], b = x[1];
  float small = 0;
  TEN(TEN(STEP STEP))
  return a * b + small + sqrt(x[2]);
}

REQUESTS(straight) REQUESTS(looped)

int main(void) {
  double x[3] = {0.3, 0.7, 0}, direction[3] = {1, 2, 0};
  EXPECT(__ad_forward(rooted, AD_WRT(x, direction)), __ad_forward(straight, AD_WRT(x, direction)));
  CHECK(straight, 2, AT(0.3, 0.7), TOLERANCE(1e-8));
  CHECK(looped, 2, AT(0.3, 0.7), TOLERANCE(1e-8));
  return failures != 0;
}
