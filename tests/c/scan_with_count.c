// %n takes an argument, and does not count among what sscanf has read. glibc has other spellings for reals too.
// flags: -Wno-format
#include "case.h"

static double f(const double *x) {
  double read = x[0], unread = x[1], grouped = x[0];
  long double wide = x[1];
  int whole, place;
  sscanf("1 3.0", "%d%n %lf %lf", &whole, &place, &read, &unread);
  sscanf("5.0 7.0", "%'lf %llf", &grouped, &wide);
  union { double real; unsigned long bits; } exact = {x[0]};
  sscanf("4000000000000000", "%lx", &exact.bits);
  return read * x[0] + unread * place + grouped * wide + exact.real * x[1];
}
CASE(2, AT(0.7, -1.3), GRADIENT(3, 3))
