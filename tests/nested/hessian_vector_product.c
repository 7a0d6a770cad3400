// The inner request's shadow is a marked argument of the outer one, so it has a shadow of its own.
#include "case.h"

static double energy(const double *x, int n) {
  double sum = 0;
  for (int i = 0; i + 1 < n; i++) sum += x[i] * x[i] * x[i + 1];
  return sum;
}

static void gradient(const double *x, double *g, int n) { __ad_reverse(energy, AD_WRT(x, g), n); }
static double directional(const double *x, const double *v, int n) { return __ad_forward(energy, AD_WRT(x, v), n); }

int main(void) {
  const double x[3] = {1, 2, 3}, v[3] = {1, -1, 2}, want_gradient[3] = {4, 13, 4}, want[3] = {2, 4, -4};
  double g[3] = {0}, product[3][3] = {{0}}, seed[3] = {1, -1, 2}, by_direction[3] = {0};
  __ad_forward(gradient, AD_WRT(x, v), AD_WRT(g, product[0]), 3);
  __ad_reverse(gradient, AD_WRT(x, product[1]), AD_WRT(g, seed), 3);
  __ad_reverse(directional, AD_WRT(x, product[2]), AD_WRT(v, by_direction), 3);
  for (int i = 0; i < 3; i++) {
    for (int way = 0; way < 3; way++) EXPECT(product[way][i], want[i]);
    EXPECT(g[i], 2 * want_gradient[i]); EXPECT(by_direction[i], want_gradient[i]); EXPECT(seed[i], v[i]);
  }
  return failures != 0;
}
