// A ball rolls and a box slides down a slope, under a pendulum on a spring. Each contact lasts from start to end.
#include "job.h"
#include <chipmunk/chipmunk.h>

enum { GRAVITY, FRICTION, BALL_MASS, SPEED, STIFFNESS, DAMPING, BOB_MASS, PARAMETERS, STEPS = 60 };
const int inputs = PARAMETERS, outputs = 4;

void start(double *x) {
  for (int i = 0; i < PARAMETERS; i++) x[i] = 1 + x[i] / 10;
}

static cpBody *add_body(cpSpace *space, double mass, double moment, cpVect position) {
  cpBody *body = cpSpaceAddBody(space, cpBodyNew(mass, moment));
  cpBodySetPosition(body, position);
  return body;
}

void evaluate(const double *x, double *y) {
  cpSpace *space = cpSpaceNew();
  cpSpaceSetGravity(space, cpv(4 * x[GRAVITY], -9 * x[GRAVITY]));
  cpBody *ground = cpSpaceGetStaticBody(space);
  cpBody *ball = add_body(space, x[BALL_MASS], cpMomentForCircle(x[BALL_MASS], 0, 0.5, cpvzero), cpv(0, 0.47));
  cpBody *box = add_body(space, 2, cpMomentForBox(2, 2, 1), cpv(10, 0.47));
  cpBody *bob = add_body(space, x[BOB_MASS], 1, cpv(2, 5));
  cpBodySetVelocity(box, cpv(x[SPEED], 0));
  cpShape *shapes[] = {cpSegmentShapeNew(ground, cpv(-20, 0), cpv(40, 0), 0), cpCircleShapeNew(ball, 0.5, cpvzero),
                       cpBoxShapeNew(box, 2, 1, 0)};
  cpConstraint *joints[] = {cpPinJointNew(ground, bob, cpv(0, 6), cpvzero),
                            cpDampedSpringNew(bob, ball, cpvzero, cpvzero, 4.5, x[STIFFNESS], x[DAMPING] / 4)};
  for (int i = 0; i < 3; i++) cpShapeSetFriction(cpSpaceAddShape(space, shapes[i]), x[FRICTION] / 2);
  for (int i = 0; i < 2; i++) cpSpaceAddConstraint(space, joints[i]);

  for (int step = 0; step < STEPS; step++) cpSpaceStep(space, 1.0 / STEPS);
  y[0] = cpBodyGetPosition(ball).x, y[1] = cpBodyGetAngle(ball);
  y[2] = cpBodyGetPosition(box).x, y[3] = cpBodyGetPosition(bob).x;

  cpSpaceFree(space);
  for (int i = 0; i < 3; i++) cpShapeFree(shapes[i]);
  for (int i = 0; i < 2; i++) cpConstraintFree(joints[i]);
  cpBodyFree(ball), cpBodyFree(box), cpBodyFree(bob);
}
