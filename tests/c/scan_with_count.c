// %n takes an argument, and does not count among what sscanf has read.
#include "case.h"

static double f(const double *x) {
  double read = x[0], unread = x[1];
  int whole, place;
  sscanf("1 3.0", "%d%n %lf %lf", &whole, &place, &read, &unread);
  return read * x[0] + unread * place;
}
CASE(2, AT(0.7, -1.3), GRADIENT(3, 1))
