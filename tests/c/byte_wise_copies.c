// Doubles are copied and swapped a byte or an int at a time, as generic containers do it.
#include "case.h"

NOINLINE static void copy_bytes(void *to, const void *from, size_t size) {
  for (size_t i = 0; i < size; i++) ((char *)to)[i] = ((const char *)from)[i];
}

NOINLINE static void swap_bytes(void *one, void *other, size_t size) {
  for (unsigned char *p = one, *q = other, kept; size--; p++, q++) kept = *p, *p = *q, *q = kept;
}

static double copied(const double *x) {
  double t[3];
  copy_bytes(t, x, sizeof t);
  return t[0] * t[1] + sin(t[2]) * x[0];
}

static double swapped(const double *x) {
  double t[3] = {x[0] * x[1], x[1], sin(x[2])};
  swap_bytes(t, t + 2, sizeof *t);
  t[1] *= t[0];
  swap_bytes(t, t + 1, sizeof *t);
  return t[0] + t[1] * t[2];
}

static double in_halves(const double *x) {
  union { double number; uint32_t half[2]; } from = {x[0] * x[1]}, to;
  to.half[1] = from.half[1], to.half[0] = from.half[0];
  return to.number * x[2] + from.number;
}

static double mixed_struct(const double *x) {
  struct { int count; float weight; double value; const double *rest; } from = {3, 0.5f, x[0] * x[1], x + 2}, to;
  copy_bytes(&to, &from, sizeof to);
  return to.count * to.weight * to.value * *to.rest;
}

#define EACH(X) X(copied) X(swapped) X(in_halves) X(mixed_struct)
EACH(REQUESTS)

int main(void) {
#define RUN(f) CHECK(f, 3, AT(0.7, -1.3, 0.4));
  EACH(RUN)
  return failures != 0;
}
