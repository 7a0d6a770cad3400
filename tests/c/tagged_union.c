// One slot holds an integer, a pointer, a double and a pair of floats in turn, and is copied whole.
#include "case.h"

struct value {
  enum { INTEGER, REAL, REFERENCE, PAIR } tag;
  union { long integer; double real; const struct value *reference; float pair[2]; };
};

NOINLINE static double number(struct value v) {
  switch (v.tag) {
    case INTEGER: return v.integer;
    case REAL: return v.real;
    case REFERENCE: return number(*v.reference);
    default: return v.pair[0] * v.pair[1];
  }
}

static double f(const double *x) {
  struct value inner = {REAL, .real = x[0] * x[1]}, slots[2];
  struct value all[] = {{INTEGER, .integer = 3}, {REAL, .real = x[0]}, {REFERENCE, .reference = &inner},
                        {PAIR, .pair = {x[1], x[2]}}, {INTEGER, .integer = -2}};
  double product = 1;
  for (int i = 0; i < 5; i++) {
    slots[i % 2] = all[i];
    product *= number(slots[i % 2]);
  }
  return product;  // -6 x0^2 x1^2 x2
}
CASE(3, AT(2, 3, 0.5), GRADIENT(-108, -72, -216))
