// A va_list is copied and handed to another function; structs and long doubles are among its arguments.
#include "case.h"
#include <stdarg.h>

struct small { double value; int power; };
struct large { double values[3]; };

NOINLINE static double evaluate(const char *kinds, va_list arguments) {
  double product = 1;
  for (; *kinds; kinds++) {
    if (*kinds == 'L') product *= va_arg(arguments, long double);
    if (*kinds == 'd') product += va_arg(arguments, double);
    if (*kinds == 'l') product *= va_arg(arguments, struct large).values[1];
    if (*kinds == 's') {
      struct small s = va_arg(arguments, struct small);
      product *= pow(s.value, s.power);
    }
  }
  return product;
}

static double twice(const char *kinds, ...) {
  va_list first, second;
  va_start(first, kinds);
  va_copy(second, first);
  double result = evaluate(kinds, first) * sin(evaluate(kinds, second));
  va_end(first), va_end(second);
  return result;
}

static double f(const double *x) {
  return twice("dLsl", x[0], (long double)x[1], (struct small){x[2], 3}, (struct large){{1, x[0], 2}}) +
         twice("d", x[1]);
}
CASE(3, AT(0.7, -1.3, 0.4))
