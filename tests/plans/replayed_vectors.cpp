// A time loop that makes new vectors in each step, may throw, and prints to a stream.
// flags: --ad-memory=64K
// opt: -O2
#include <ad.h>
#include <cmath>
#include <iostream>
#include <sstream>
#include <vector>

static std::vector<double> step(const std::vector<double> &u, double gain) {
  std::vector<double> next(u);
  for (size_t i = 1; i < u.size(); i++) next.at(i) += gain * std::sin(u[i - 1] - u[i]);
  return next;
}

static double model(double gain, int n, int steps) {
  std::vector<double> u(n);
  for (int i = 0; i < n; i++) u[i] = std::cos(gain * i);
  for (int t = 0; t < steps; t++) {
    u = step(u, 0.01 * gain);
    if (t % 400 == 0) std::cout << "step " << t << std::endl;
  }
  return u[3] * u[n - 1];
}

int main() {
  volatile int n = 30, steps = 1000;
  double gradient = 0, want = __ad_forward(model, AD_WRT(0.7, 1.0), n, steps);
  std::ostringstream text;
  std::streambuf *terminal = std::cout.rdbuf(text.rdbuf());
  __ad_reverse(model, AD_WRT(0.7, &gradient), n, steps);
  std::cout.rdbuf(terminal);
  return !(std::fabs(gradient / want - 1) < 1e-10) || text.str() != "step 0\nstep 400\nstep 800\n";
}
