// A scene as one function of space, which is negative inside, and three ways to get its normal.
#include <ad.h>
#include <math.h>

typedef struct { double x, y, z; } vec;

static const double BLEND = 0.35, RING = 1.0, TUBE = 0.3, BALL = 0.6, BALL_Y = 0.75, FLOOR = 0.45, RIPPLE = 0.04;

static inline double smooth_min(double a, double b) { return (a + b - sqrt((a - b) * (a - b) + BLEND * BLEND)) / 2; }

// A ball that melts into a ring, which melts into a rippled floor.
static inline double field(double x, double y, double z) {
  double ball = sqrt(x * x + (y - BALL_Y) * (y - BALL_Y) + z * z) - BALL;
  double across = sqrt(x * x + z * z) - RING, ring = sqrt(across * across + y * y) - TUBE;
  double floor = y + FLOOR + RIPPLE * sin(3 * x) * sin(3 * z);
  return smooth_min(smooth_min(ball, ring), floor);
}

static inline vec unit(vec v) {
  double scale = 1 / sqrt(v.x * v.x + v.y * v.y + v.z * v.z);
  return (vec){v.x * scale, v.y * scale, v.z * scale};
}

static inline vec normal_by_adcc(double x, double y, double z) {
  return unit((vec){__ad_differentiate(field, 0)(x, y, z), __ad_differentiate(field, 1)(x, y, z),
                    __ad_differentiate(field, 2)(x, y, z)});
}

static inline vec normal_by_hand(double x, double y, double z) {
  double up = y - BALL_Y;
  double to_centre = sqrt(x * x + up * up + z * z), to_axis = sqrt(x * x + z * z), across = to_axis - RING;
  double to_ring = sqrt(across * across + y * y), sx = sin(3 * x), sz = sin(3 * z);
  double ball = to_centre - BALL, ring = to_ring - TUBE, floor = y + FLOOR + RIPPLE * sx * sz;
  double first = sqrt((ball - ring) * (ball - ring) + BLEND * BLEND), both = (ball + ring - first) / 2;
  double second = sqrt((both - floor) * (both - floor) + BLEND * BLEND);
  double of_both = (1 - (both - floor) / second) / 2, of_floor = 1 - of_both;
  double of_ball = of_both * (1 - (ball - ring) / first) / 2, of_ring = of_both - of_ball;
  double outwards = of_ball / to_centre, around = of_ring / to_ring, flat = outwards + around * across / to_axis;
  double wave = 3 * RIPPLE * of_floor;
  return unit((vec){flat * x + wave * cos(3 * x) * sz, outwards * up + around * y + of_floor,
                    flat * z + wave * sx * cos(3 * z)});
}

static inline vec normal_by_differences(double x, double y, double z) {
  const double h = 1e-5;
  return unit((vec){field(x + h, y, z) - field(x - h, y, z),
                    field(x, y + h, z) - field(x, y - h, z),
                    field(x, y, z + h) - field(x, y, z - h)});
}
