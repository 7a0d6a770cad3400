// Under a budget far below the tape's size, time loops give the same gradient and leave the same memory behind.
// flags: --ad-memory=24K
// opt: -O0 -O2 "-O2 --ad-plan=store-all"
#include "case.h"

static volatile int size = 40, steps = 900;
static double field[40];

static double swapped_buffers(const double *x) {
  int n = size;
  double *now = calloc(n, sizeof *now), *next = calloc(n, sizeof *next), gain = x[2], sum = 0;
  for (int i = 1; i < n - 1; i++) now[i] = sin(i * x[0] / 9);
  for (int t = 0, end = steps; t < end; t++) {
    for (int i = 1; i < n - 1; i++) next[i] = now[i] + 0.1 * gain * (now[i - 1] - 2 * now[i] + now[i + 1]) * (1 + now[i] * now[i]);
    gain = 0.999 * gain + 0.001 * x[1] * x[1] * next[3];
    double *old = now;
    now = next, next = old;
  }
  for (int i = 0; i < n; i++) sum += now[i] = now[i] * now[i];
  free(now), free(next);
  return sum * gain;
}

// The data ends the loop, its stores are scattered, and what it only reads is overwritten after it.
static double until_done(const double *x) {
  int n = size;
  double weight[40], clock = 0;
  for (int i = 0; i < n; i++) field[i] = x[0] + 0.01 * i, weight[i] = cos(x[1] + i);
  for (int t = 0; clock < 7; t++) {
    for (int i = 0; i < n; i++) field[(7 * i + t) % n] += 0.002 * weight[i] * sin(field[i] * x[2]);
    clock += 0.01 + 1e-9 * (t & 1);
  }
  for (int i = 0; i < n; i++) weight[i] = field[i];
  return weight[5] * weight[n - 1];
}

static void in_place(double *u, int n, int count, FILE *log) {
  for (int t = 0; t < count; t++) {
    for (int i = 1; i < n; i++) u[i] += 0.001 * u[i - 1] * cos(u[i]);
    if (t % 300 == 0) fprintf(log, "%d ", t);
  }
}

static double last_of_in_place(const double *x) {
  double u[8];
  memcpy(u, x, sizeof u);
  FILE *log = tmpfile();
  in_place(u, 8, steps, log);
  fclose(log);
  return u[7];
}

REQUESTS(swapped_buffers)
REQUESTS(until_done)

int main(void) {
  CHECK(swapped_buffers, 3, AT(0.7, -1.3, 0.4), TOLERANCE(1e-8));
  CHECK(until_done, 3, AT(0.7, -1.3, 0.4), TOLERANCE(1e-8));

  double start[8] = {1, 0.5, -1, 2, 0.1, 0.2, 0.3, 0.4}, u[8], du[8] = {[7] = 1};
  char text[64] = "";
  FILE *log = fmemopen(text, sizeof text, "w");
  memcpy(u, start, sizeof u);
  __ad_reverse(in_place, AD_WRT(u, du), size / 5, steps, log);
  fclose(log);
  EXPECT(strcmp(text, "0 300 600 "), 0);
  EXPECT(u[7], last_of_in_place(start));
  for (int i = 0; i < 8; i++) EXPECT(du[i], slope(last_of_in_place, start, 8, i));
  return failures != 0;
}
