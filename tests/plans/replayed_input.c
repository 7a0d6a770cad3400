// A replayed loop reads files, clocks and generators once, and each rerun is given the same. Its tape would take 1 MB.
// flags: --ad-memory=256K
#include "case.h"
#include <errno.h>
#include <stdio.h>
#include <time.h>

enum { STEPS = 600, CELLS = 200 };
static FILE *text, *binary;
static double seconds;

static double f(const double *x) {
  double u[CELLS], sum = 0;
  unsigned seed = 3;
  for (int i = 0; i < CELLS; i++) u[i] = x[0] + i / 500.0;
  for (int t = 0; t < STEPS; t++) {
    struct timespec now;
    double forcing, extra[2];
    char line[64];
    int count;
    clock_gettime(CLOCK_MONOTONIC, &now);
    seconds = now.tv_sec + (double)clock() / CLOCKS_PER_SEC;
    if (fscanf(text, "%lf %d", &forcing, &count) != 2 || !fgets(line, sizeof line, text)) abort();
    if (fread(extra, sizeof *extra, 2, binary) != 2) abort();
    errno = 0;
    forcing += !fopen("/no/such/file", "r") && errno == ENOENT ? extra[1] * line[1] / 100 : 7;
    forcing += drand48() + rand_r(&seed) % 5 + count;
    for (int i = 0; i < CELLS; i++) u[i] += sin(x[1] * u[i] + forcing) / 100;
  }
  for (int i = 0; i < CELLS; i++) sum += u[i] * u[i];
  return sum;
}

static void start_again(void) { rewind(text), rewind(binary), srand48(5); }

int main(void) {
  text = tmpfile(), binary = tmpfile();
  for (int t = 0; t < STEPS; t++) {
    fprintf(text, "%g %d %c%*s\n", sin(t), t % 3, 'a' + t % 7, t % 20, "");
    fwrite((double[]){t, cos(t)}, sizeof(double), 2, binary);
  }
  double x[2] = {0.3, 1.7}, gradient[2] = {0, 0};
  start_again();
  double value = f(x), next = drand48();
  start_again();
  EXPECT(__ad_reverse(f, AD_WRT(x, gradient)), value);
  EXPECT(drand48(), next);
  EXPECT(fgetc(text) == EOF && fgetc(binary) == EOF && seconds > 0, 1);
  for (int k = 0; k < 2; k++) {
    start_again();
    EXPECT(gradient[k], __ad_forward(f, AD_WRT(x, ((double[]){k == 0, k == 1}))));
  }
  return failures != 0;
}
