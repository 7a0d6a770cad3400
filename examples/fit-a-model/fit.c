// Recovers the stiffness and damping of a pendulum from its motion, by descending the gradient of a simulation.
#include <ad.h>
#include <math.h>
#include <stdio.h>

enum { STIFFNESS, DAMPING, PARAMETERS };
enum { STEPS = 200 };

static void simulate(const double *parameters, double *angles) {
  const double dt = 0.01;
  double angle = 1, speed = 0;
  for (int step = 0; step < STEPS; step++) {
    speed -= dt * (parameters[STIFFNESS] * sin(angle) + parameters[DAMPING] * speed);
    angle += dt * speed;
    angles[step] = angle;
  }
}

static double misfit(const double *parameters, const double *measured) {
  double angles[STEPS], sum = 0;
  simulate(parameters, angles);
  for (int step = 0; step < STEPS; step++) sum += pow(angles[step] - measured[step], 2);
  return sum / STEPS;
}

int main(void) {
  double measured[STEPS];
  simulate((double[PARAMETERS]){4.0, 0.3}, measured);

  const double rate = 2;
  double guess[PARAMETERS] = {3.0, 0.0};
  for (int iteration = 0; iteration <= 300; iteration++) {
    double gradient[PARAMETERS] = {0};
    double value = __ad_reverse(misfit, AD_WRT(guess, gradient), measured);
    if (iteration % 100 == 0) printf("iteration %3d: misfit %.1e\n", iteration, value);
    for (int i = 0; i < PARAMETERS; i++) guess[i] -= rate * gradient[i];
  }
  printf("stiffness %.4f, damping %.4f\n", guess[STIFFNESS], guess[DAMPING]);
}
