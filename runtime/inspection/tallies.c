/* Sums by source line: the bytes of tape for --ad-inspect=profile, and the errors for --ad-inspect=rounding. */
#include "findings.h"

#include <math.h>

/* The engine lays one out for each place that adds to it. */
struct tally {
  const char *kind, *frames;
  /* The rest starts as zeros. */
  struct tally *next;
  uint64_t count;
  double sums[3];
};

__attribute__((weak, visibility("hidden"))) struct {
  struct tally *first;
  int lock;
} __adcc_tallies_1;
#define shared __adcc_tallies_1

static void write_tallies(void) {
  FILE *file = open_findings();
  if (!file) return;
  /* In hexadecimal bits, which no locale changes. */
  for (const struct tally *t = shared.first; t; t = t->next) {
    uint64_t bits[3];
    memcpy(bits, t->sums, sizeof bits);
    fprintf(file, "%s\37%lx\37%lx\37%lx\37%lx\37%s\n", t->kind, t->count, bits[0], bits[1], bits[2], t->frames);
  }
  fclose(file);
}

OUTLINE void __adcc_tally_count(struct tally *t, size_t count) {
  if (!count || __atomic_fetch_add(&t->count, count, __ATOMIC_RELAXED)) return;
  lock(&shared.lock);
  if (!shared.first) atexit(write_tallies);
  t->next = shared.first, shared.first = t;
  unlock(&shared.lock);
}

/* Rounding moves a value by up to half a unit in its last place, and the result by that times the value's adjoint.
 * The sums are of that, of its square, and of its square if the value were a `float`. */
OUTLINE long double __adcc_tally_rounding(long double adjoint, struct tally *t, double value, double half_unit) {
  union { double real; uint64_t bits; } power_of_two = {value};
  power_of_two.bits &= 0x7ff0000000000000;
  double effect = fabs((double)adjoint) * power_of_two.real, error = effect * half_unit, in_float = effect * 0x1p-24;
  if (!isnormal(effect)) return adjoint;
  if (!__atomic_load_n(&t->count, __ATOMIC_RELAXED)) __adcc_tally_count(t, 1);
  lock(&shared.lock);
  t->sums[0] += error, t->sums[1] += error * error, t->sums[2] += in_float * in_float;
  unlock(&shared.lock);
  return adjoint;
}
