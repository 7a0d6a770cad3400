// Sums both partial derivatives of the Rosenbrock function over neighbouring pairs of an array, on each back end.
//
//   rosenbrock [REPEATS [BACK_END...]]
#include <ad.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { COUNT = 48 * 1024 * 1024 };

static float rosenbrock(float x, float y) { return (x - 1) * (x - 1) + 100 * (y - x * x) * (y - x * x); }

static float both_partials(long i, const float *x) {
  float dx = 0, dy = 0;
  __ad_reverse(rosenbrock, AD_WRT(x[i], &dx), AD_WRT(x[i + 1], &dy));
  return dx + dy;
}

static double offloaded(const float *x) { return __ad_offload(both_partials, COUNT - 1, AD_IN(x, COUNT)); }

// The plain loop, which the compiler may vectorise as it does the offloaded one.
static double one_core(const float *x) {
  double sum = 0;
  for (long i = 0; i < COUNT - 1; i++) {
#pragma clang fp reassociate(on)
    sum += both_partials(i, x);
  }
  return sum;
}

static double now(void) {
  struct timespec time;
  timespec_get(&time, TIME_UTC);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

static int repeats = 100, failures;
static double truth, seconds_of_one_core;

static void measure(const char *name, const char *how, double (*volatile sum_of)(const float *), const float *x) {
  double sum = sum_of(x), start = now();
  for (int repeat = 0; repeat < repeats; repeat++) sum = sum_of(x);
  double seconds = now() - start, error = fabs(sum / truth - 1);
  if (!seconds_of_one_core) seconds_of_one_core = seconds;
  printf("%-8s %-15s %8.3f s %7.1f GB/s %7.2f times one core   error %.0e\n", name, how, seconds,
         1e-9 * repeats * COUNT * sizeof *x / seconds, seconds_of_one_core / seconds, error);
  failures += !(error < 1e-6);
}

int main(int argc, char **argv) {
  char *all[] = {"cpu", "opencl", "cuda", "hip", NULL};
  float *x = malloc(COUNT * sizeof *x);
  if (argc > 1) repeats = atoi(argv[1]);
  if (!x || repeats < 1) return 2;
  for (long i = 0; i < COUNT; i++) x[i] = i % 1021 / 512.0f;
  for (long i = 0; i < COUNT - 1; i++) {
    double a = x[i], gap = x[i + 1] - a * a;
    truth += 2 * (a - 1) - 400 * a * gap + 200 * gap;
  }

  measure("one core", "", one_core, x);
  for (char **name = argc > 2 ? argv + 2 : all; *name; name++) {
    const char *why_not = ad_device_use(*name);
    if (why_not) {
      printf("%-8s skipped: %s\n", *name, why_not);
    } else if (strcmp(*name, "cpu") == 0) {
      measure(*name, "threads", offloaded, x);
    } else {
      printf("%-8s is %s\n", *name, ad_device_model());
      measure(*name, "with transfers", offloaded, x);
      ad_device_keep(x, COUNT * sizeof *x);
      measure(*name, "resident", offloaded, x);
      ad_device_release(x);
    }
  }
  free(x);
  return failures != 0;
}
