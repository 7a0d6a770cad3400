// Pointers to active memory are tagged in their low bit, subtracted, and recovered from a member's address.
#include "case.h"
#include <stddef.h>

struct item { double weight; struct link { struct link *next; } link; };

NOINLINE static double follow(uintptr_t tagged) {
  double value = *(const double *)(tagged & ~(uintptr_t)1);
  return tagged & 1 ? -value * value : value;
}

static double f(const double *x) {
  struct item items[2] = {{x[0] * x[1], {&items[1].link}}, {sin(x[2]), {NULL}}};
  double product = 1;
  for (struct link *at = &items[0].link; at; at = at->next)
    product *= ((struct item *)((char *)at - offsetof(struct item, link)))->weight;
  const double *largest = x[0] > x[1] ? x : x + 1;
  return product + follow((uintptr_t)&product | 1) + follow((uintptr_t)x + 8) * x[largest - x + 1];
}
CASE(3, AT(0.7, -1.3, 0.4))
