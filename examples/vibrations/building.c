// Finds the damaged storey of a building from its vibrations, by fitting its stiffnesses through an eigenproblem.
#include <ad.h>
#include <lapacke.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STOREYS = 6 };

struct vibrations {
  double frequencies[STOREYS];
  double sway[STOREYS]; // The shape of the lowest mode, with 1 at the roof.
};

// Solves K v = frequency^2 M v. Each storey is a spring under a floor.
static void vibrate(const double *stiffness, struct vibrations *found) {
  double k[STOREYS][STOREYS] = {0}, m[STOREYS][STOREYS] = {0}, squares[STOREYS];
  for (int i = 0; i < STOREYS; i++) {
    m[i][i] = 1 - 0.05 * i;
    k[i][i] += stiffness[i];
    if (i > 0) k[i - 1][i - 1] += stiffness[i], k[i][i - 1] -= stiffness[i];
  }
  if (LAPACKE_dsygv(LAPACK_ROW_MAJOR, 1, 'V', 'L', STOREYS, *k, STOREYS, *m, STOREYS, squares) != 0) abort();
  for (int i = 0; i < STOREYS; i++) {
    found->frequencies[i] = sqrt(squares[i]);
    found->sway[i] = k[i][0] / k[STOREYS - 1][0];
  }
}

static double misfit(const double *stiffness, const struct vibrations *measured) {
  struct vibrations found;
  vibrate(stiffness, &found);
  double sum = 0;
  for (int i = 0; i < STOREYS; i++)
    sum += pow(found.frequencies[i] - measured->frequencies[i], 2) + 10 * pow(found.sway[i] - measured->sway[i], 2);
  return sum;
}

int main(void) {
  struct vibrations measured;
  vibrate((double[STOREYS]){1, 1, 0.7, 1, 1, 1}, &measured);

  const double rate = 0.5;
  double stiffness[STOREYS] = {1, 1, 1, 1, 1, 1};
  for (int iteration = 0; iteration <= 600; iteration++) {
    double gradient[STOREYS] = {0};
    double value = __ad_reverse(misfit, AD_WRT(stiffness, gradient), &measured);
    if (iteration % 200 == 0) printf("iteration %3d: misfit %.1e\n", iteration, value);
    for (int i = 0; i < STOREYS; i++) stiffness[i] -= rate * gradient[i];
  }
  printf("stiffness");
  for (int i = 0; i < STOREYS; i++) printf(" %.4f", stiffness[i]);
  printf("\n");
}
