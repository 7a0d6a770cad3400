// A replayed loop takes each step's forcing from a stream, and times itself. Its tape would take 1 MB.
// flags: --ad-memory=64K
#include "case.h"
#include <chrono>
#include <sstream>

enum { CELLS = 200 };
static std::stringstream input;
static std::chrono::steady_clock::duration spent;

static double f(const double *x) {
  double u[CELLS], sum = 0, forcing = 0;
  for (int i = 0; i < CELLS; i++) u[i] = x[0] + i / 500.0;
  while (input >> forcing) {
    auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < CELLS; i++) u[i] += sin(x[0] * u[i] + forcing) / 100;
    spent += std::chrono::steady_clock::now() - start;
  }
  for (int i = 0; i < CELLS; i++) sum += u[i] * u[i];
  return sum;
}

int main() {
  for (int t = 0; t < 600; t++) input << sin(t) << '\n';
  double x = 0.4, gradient = 0, one = 1;
  __ad_reverse(f, AD_WRT(&x, &gradient));
  input.clear(), input.seekg(0);
  EXPECT(gradient, __ad_forward(f, AD_WRT(&x, &one)));
  return failures != 0;
}
