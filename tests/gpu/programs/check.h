// What the programs that run on every back end share. ADCC_DEVICE names the back end.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int failures;

static void check_near(int line, long index, double got, double want, double tolerance) {
  if (got == want || fabs(got - want) <= tolerance * fmax(1, fabs(want))) return;
  if (failures++ < 20) printf("FAIL line %d, index %ld: got %.17g, not %.17g\n", line, index, got, want);
}
#define NEAR(got, want, tolerance) check_near(__LINE__, 0, got, want, tolerance)
#define ALL_NEAR(got, want, count, tolerance) \
  for (long at = 0; at < (count); at++) check_near(__LINE__, at, (got)[at], (want)[at], tolerance)

// Numbers between 0.25 and 1.25.
static double *samples(long count, unsigned seed) {
  double *x = (double *)malloc(count * sizeof *x);
  for (long i = 0; i < count; i++) x[i] = 0.25 + ((seed = seed * 1664525 + 1013904223) >> 8) / 16777216.0;
  return x;
}

static int finish(void) {
  if (strcmp(ad_device_name(), getenv("ADCC_DEVICE")) != 0) printf("FAIL: it ran on %s\n", ad_device_name()), failures++;
  return failures != 0;
}
