// Eigen spells its multiply-add in assembly when it is built for a processor that has one.
#include "case.h"

typedef double pair __attribute__((vector_size(16)));

static pair multiply_add(pair a, pair b, pair c) {
#ifdef __FMA__
  __asm__("vfmadd231pd %[a], %[b], %[c]" : [c] "+x"(c) : [a] "x"(a), [b] "x"(b));
  return c;
#else
  return a * b + c;
#endif
}

static double f(const double *x) {
  pair sum = multiply_add((pair){x[0], x[1]}, (pair){x[1], 3}, (pair){x[2], x[0]});
  return sum[0] * sum[1];
}
CASE(3, AT(0.7, -1.3, 2))
