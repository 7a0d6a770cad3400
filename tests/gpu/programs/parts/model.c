// What long_loops.c offloads.
#include <math.h>

const double rates[2] = {0.5, 0.25};

double pendulum(double angle, long steps) {
  double speed = 0, step = 2.0 / steps;
  for (long k = 0; k < steps; k++) speed -= step * sin(angle) * rates[k % 2], angle += step * speed;
  return angle;
}

// Takes as many steps as it needs, in an outer loop too.
double settle(double x) {
  double sum = 0;
  for (double level = x; level < 40; level *= 3)
    for (double y = level; y > 0.01; y = y / (1.1 + 0.01 * cos(y))) sum += sqrt(y);
  return sum;
}
