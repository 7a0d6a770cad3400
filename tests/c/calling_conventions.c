// Structs of reals, large structs and long double travel differently on each processor, as named and as variable arguments.
#include "case.h"
#include <stdarg.h>

struct three_floats { float a, b, c; };
struct four_doubles { double a, b, c, d; };
struct mixed { long count; double value; };
struct large { double values[5]; };
struct long_pair { long double a, b; };

NOINLINE static struct four_doubles spread(struct mixed m, struct large l, struct long_pair p) {
  l.values[0] *= m.value;
  return (struct four_doubles){l.values[0], m.count * l.values[4], p.a * p.b, m.value};
}

NOINLINE static double read_all(va_list list) {
  double sum = 0;
  for (int i = 0; i < 9; i++) sum += (i + 1) * va_arg(list, double);
  struct three_floats t = va_arg(list, struct three_floats);
  sum += va_arg(list, int) * (t.a + t.c);
  sum += va_arg(list, long double);
  struct four_doubles f = va_arg(list, struct four_doubles);
  struct mixed m = va_arg(list, struct mixed);
  struct large l = va_arg(list, struct large);
  struct long_pair p = va_arg(list, struct long_pair);
  return sum + f.a * f.b + f.c * f.d + m.count * m.value + l.values[4] * l.values[0] + p.a * p.b;
}

NOINLINE static double twice(int first, ...) {
  va_list list, copy;
  va_start(list, first), va_copy(copy, list);
  double product = read_all(list) * read_all(copy);
  return va_end(list), va_end(copy), first * product;
}

static double f(const double *x) {
  struct mixed m = {3, x[0]};
  struct large l = {{x[1], 0, 0, 0, x[2]}};
  struct long_pair p = {x[0], x[2]};
  return twice(2, x[0], x[1], x[2], x[0], x[1], x[2], x[0], x[1], x[2], (struct three_floats){1, 2, 3}, 7, (long double)x[1] * x[1],
               spread(m, l, p), m, l, p);
}
CASE(3, AT(0.3, 0.7, 1.1))
