// A ball rolls and a box slides down a slope, under a pendulum on a spring. Each contact lasts from start to end.
#include "job.h"
#include <box2d/box2d.h>

enum { GRAVITY, FRICTION, BALL_DENSITY, SPEED, STIFFNESS, DAMPING, BOB_DENSITY, PARAMETERS, STEPS = 30 };
const int inputs = PARAMETERS, outputs = 4;
const bool computes_in_float = true;

void start(double *x) {
  for (int i = 0; i < PARAMETERS; i++) x[i] = 1 + x[i] / 10;
}

static b2Body *add_body(b2World &world, b2BodyType type, b2Vec2 at, const b2Shape &shape, float density, float friction) {
  b2BodyDef definition;
  definition.type = type, definition.position = at;
  b2Body *body = world.CreateBody(&definition);
  body->CreateFixture(&shape, density)->SetFriction(friction);
  return body;
}

void evaluate(const double *x, double *y) {
  b2World world(b2Vec2(4 * x[GRAVITY], -9 * x[GRAVITY]));
  b2EdgeShape edge;
  edge.SetTwoSided({-20, 0}, {40, 0});
  b2CircleShape circle;
  circle.m_radius = 0.5;
  b2PolygonShape rectangle;
  rectangle.SetAsBox(1, 0.5);
  float friction = x[FRICTION] / 4;
  b2Body *ground = add_body(world, b2_staticBody, {0, 0}, edge, 0, friction);
  b2Body *ball = add_body(world, b2_dynamicBody, {0, 0.507}, circle, x[BALL_DENSITY], friction);
  b2Body *box = add_body(world, b2_dynamicBody, {4, 0.517}, rectangle, 1, friction);
  b2Body *bob = add_body(world, b2_dynamicBody, {2, 5}, circle, x[BOB_DENSITY], friction);
  box->SetLinearVelocity(b2Vec2(x[SPEED], 0));
  b2RevoluteJointDef hinge;
  hinge.Initialize(ground, bob, {0, 6});
  world.CreateJoint(&hinge);
  b2DistanceJointDef spring;
  spring.Initialize(bob, ball, bob->GetPosition(), ball->GetPosition());
  spring.length = 4.5, spring.minLength = 0, spring.maxLength = 100;
  spring.stiffness = x[STIFFNESS], spring.damping = x[DAMPING] / 4;
  world.CreateJoint(&spring);

  for (int step = 0; step < STEPS; step++) world.Step(1.0f / 60, 8, 3);
  y[0] = ball->GetPosition().x, y[1] = ball->GetAngle(), y[2] = box->GetPosition().x, y[3] = bob->GetPosition().x;
}
