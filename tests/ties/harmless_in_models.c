// Ties as whole models have them, through memory, calls and time steps. None of them matters, so none may stop.
#include "case.h"

static volatile int cells = 40, particles = 3, dimensions = 2;

// Most of the channel stays dry.
static double flood(const double *x) {
  int n = cells;
  double depth[n], discharge[n], speed[n], sum = 0;
  for (int i = 0; i < n; i++) depth[i] = fmax(x[0] - 0.3 * i, 0), discharge[i] = x[1] * depth[i];
  for (int step = 0; step < 5; step++) {
    for (int i = 0; i < n; i++) speed[i] = depth[i] == 0 ? 0 : discharge[i] / depth[i];
    for (int i = n - 1; i > 0; i--) {
      if (discharge[i - 1] != 0) sum += 1 / (1 + log(discharge[i - 1]) * log(discharge[i - 1]));
      depth[i] += 0.1 * (depth[i - 1] * speed[i - 1] - depth[i] * speed[i]);
      discharge[i] += 0.1 * (discharge[i - 1] * speed[i - 1] - discharge[i] * speed[i]);
    }
  }
  for (int i = 0; i < n; i++) sum += i * depth[i];
  return sum;
}

NOINLINE static double distance(const double *p, const double *q) {
  double square = 0;
  for (int k = 0; k < dimensions; k++) square += (p[k] - q[k]) * (p[k] - q[k]);
  return sqrt(square);
}
NOINLINE static double potential(double r) { return r > 0 ? 1 / r : 0; }
static double pairs(const double *x) {
  double energy = 0;
  for (int i = 0; i < particles; i++)
    for (int j = 0; j < particles; j++) energy += potential(distance(x + 2 * i, x + 2 * j));
  return energy;
}

static double differences(const double *x) {
  double sum = 0;
  for (int i = 0; i < particles; i++)
    for (int j = 0; j < particles; j++)
      if (x[i] != x[j]) sum += i / (x[i] - x[j]);
  return sum;
}

static double newton(const double *x) {
  double root = 1, step;
  do root -= step = (root * root * root - x[0]) / (3 * root * root);
  while (fabs(step) > 1e-15);
  return root;
}

static double fixed_point(const double *x) {
  double now = 0, before;
  do before = now, now = 0.25 * now + x[0];
  while (now != before);
  return now;
}

static int zeros;
static double census(const double *x) {
  double sum = 0;
  for (int i = 0; i < particles; i++) {
    if (x[i] == 0) zeros++;
    sum += x[i] * x[i] + x[i];
  }
  return sum;
}

static double guarded_length(const double *x) {
  double square = x[0] * x[0] + x[1] * x[1];
  return x[0] + (square == 0 ? 0 : sqrt(square));
}

#define FUNCTIONS(F) F(flood) F(pairs) F(differences) F(newton) F(fixed_point) F(census) F(guarded_length)
FUNCTIONS(REQUESTS)
int main(void) {
  CHECK(flood, 2, AT(1, 0.5));
  CHECK(pairs, 6, AT(0, 0, 1, 0, 0, 2));
  CHECK(differences, 3, AT(0, 1, 3));
  CHECK(newton, 1, AT(8));
  CHECK(newton, 1, AT(1));
  CHECK(fixed_point, 1, AT(3));
  CHECK(census, 3, AT(0, 1, 0));
  CHECK(guarded_length, 2, AT(0, 0), GRADIENT(1, 0));
  return failures != 0;
}
