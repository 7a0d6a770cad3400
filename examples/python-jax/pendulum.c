#include <math.h>

/* The angle and the speed of a damped pendulum after two seconds, when it is pushed with a torque for each step. */
void swing(double length, const double *torques, int steps, double *state) {
  double angle = 0, speed = 0, dt = 2.0 / steps;
  for (int i = 0; i < steps; i++) {
    speed += dt * (torques[i] - 9.81 / length * sin(angle) - 0.1 * speed);
    angle += dt * speed;
  }
  state[0] = angle, state[1] = speed;
}
