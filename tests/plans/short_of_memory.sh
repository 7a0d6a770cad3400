#!/usr/bin/env bash
# With no flag, a request whose tape would not fit goes on from checkpoints, and gives the same gradient.
source "$(dirname "$0")/../script.bash"

cat > model.c <<'END'
#include <ad.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
enum { N = 500 };
static int next[N];
static double rate[N];

static void advance(double *u, const double *k, int n) {
  double *flux = malloc(n * sizeof *flux);
  for (int i = 0; i < n; i++) flux[i] = 0;
  for (int i = 0; i < n; i++) flux[next[i]] += k[0] * u[i] * u[i], flux[i] -= k[0] * u[i] * u[i];
  for (int i = 0; i < n; i++) u[i] += 1e-5 * (rate[i] = flux[i] / (1 + k[1] * u[i]));
  free(flux);
}

static double grid(const double *k, int n, long steps) {
  double u[N], sum = 0;
  for (int i = 0; i < n; i++) u[i] = 1 + i % 7 * k[1];
  for (long t = 0; t < steps; t++) {
    advance(u, k, n);
    if (t == steps - 2) puts("nearly there");
  }
  for (int i = 0; i < n; i++) sum += u[i] * u[i], u[i] = 0;
  return sum;
}

// Each step reads its array many times, so the reverse sweep undoes the stores.
static double undone(const double *k, int n, long steps) {
  for (long t = 0; t < steps; t++)
    for (int i = 0; i < n; i++) {
      double sum = 0;
      for (int j = 0; j < n / 125; j++) sum += rate[next[(i + j) % N]] * rate[next[j]];
      rate[i] += 1e-5 * (k[0] - k[1] * sum);
    }
  return rate[3];
}

static double oscillator(const double *k, int n, long steps) {
  double x = 1, v = 0;
  for (long t = 0; t < steps * n; t++) v -= 1e-7 * k[0] * x * x * x, x += 1e-7 * k[1] * v;
  return x;
}

int main(int, char **words) {
  double k[] = {0.5, 0.25}, dk[2] = {0}, value;
  int n = atoi(words[2]), steps = atoi(words[3]);
  for (int i = 0; i < N; i++) next[i] = i * 7 % N, rate[i] = 0.001 * i;
  value = *words[1] == 'g'   ? __ad_reverse(grid, AD_WRT(k, dk), n, steps)
          : *words[1] == 'u' ? __ad_reverse(undone, AD_WRT(k, dk), n, steps)
                             : __ad_reverse(oscillator, AD_WRT(k, dk), n, steps);
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  printf("%.10g %.10g %.10g %.10g\n", value, dk[0], dk[1], rate[11]);
  fprintf(stderr, "%ld\n", usage.ru_maxrss >> 10);
}
END
takes_at_most() { [ "$(cat megabytes)" -le "$1" ] || fail "it took $(cat megabytes) MB, not at most $1"; }
for flags in -O2 "-O1 --ad-no-inlining"; do
  adcc -std=c23 $flags model.c -o model
  for model in grid undone oscillator; do
    ./model $model 500 100000 > taped 2> megabytes
    [ "$(cat megabytes)" -ge 350 ] || fail "the tape of $model is too small to tell"
    ADCC_MEMORY=16m ./model $model 500 100000 > replayed 2> megabytes
    diff taped replayed
    takes_at_most 30
    (ulimit -d 300000 && ./model $model 500 100000 > replayed 2> megabytes)
    diff taped replayed
    takes_at_most 170
  done
done

# The variable also takes the place of a budget that was compiled in.
adcc -std=c23 -O2 --ad-memory=1K model.c -o model
refuses 'ad-memory' ./model grid 500 10
ADCC_MEMORY=1MiB ./model grid 500 10 > /dev/null 2>&1
ADCC_MEMORY=lots refuses 'ADCC_MEMORY must be a positive whole number' ./model grid 500 10
