// Between the halves of a split request the program overwrites and frees the inputs, and records again. Each later
// reverse sweep must start clean, although the first left adjoints in globals, unmarked memory and zeroed blocks.
#include "solve.h"

static double carried = 0.5, *work;

static double f(int n, const double *x, double scale, double *y) {
  double *sums = calloc(2, sizeof *sums), a[4] = {3 + x[0], x[1], 1, 4}, result = carried * work[0] * x[0];
  for (int i = 0; i < n; i++) sums[i % 2] += sin(x[i] * scale) * x[(i + 1) % n];
  solve(2, a, sums, y);
  carried = x[1] * y[0], work[0] = x[2] * scale;
  result += carried * work[0] + sums[0] * sums[1];
  free(sums);
  return result;
}

enum { N = 30000 };
static void reset(double *x, double shift) {
  carried = 0.5, work[0] = 2;
  for (int i = 0; i < N; i++) x[i] = cos(i + shift);
}

static double scaled(int n, const double *x, double scale, double *y, double seed) { return seed * f(n, x, scale, y); }
static int constant(const double *x) { return x != NULL; }

int main(void) {
  static double dx[2][N], wanted[N];
  double y[2][2], dy[2][2], dscale[2], values[2];
  ad_pullback *records[2];
  work = malloc(sizeof *work);
  for (int k = 0; k < 2; k++) {
    double *x = malloc(N * sizeof *x);
    reset(x, k);
    values[k] = __ad_record(&records[k], f, N, AD_WRT(x, &dx[k][0]), AD_WRT(0.7, &dscale[k]), AD_WRT(y[k], dy[k]));
    reset(x, 99), free(x);
  }
  for (int round = 0; round < 6; round++) {
    int k = round % 2;
    double *x = malloc(N * sizeof *x), z[2], dz[2] = {round, 1 - round}, by_scale = 0, seed = 2.5 - round;
    memset(dx[k], 0, sizeof wanted), memset(wanted, 0, sizeof wanted), memcpy(dy[k], dz, sizeof dz), dscale[k] = 0;
    ad_pull_back(records[k], seed);
    reset(x, k);
    EXPECT(seed * values[k], __ad_reverse(scaled, N, AD_WRT(x, &wanted[0]), AD_WRT(0.7, &by_scale), AD_WRT(z, dz), seed));
    for (int i = 0; i < N && !failures; i++) EXPECT(dx[k][i], wanted[i]);
    EXPECT(dscale[k], by_scale);
    EXPECT(dy[k][0], 0);
    free(x);
  }
  ad_release(records[0]), ad_release(records[1]), ad_release(NULL);

  EXPECT(__ad_record(&records[0], constant, AD_WRT(y[0], dy[0])), 1);
  ad_pull_back(records[0], 1), ad_release(records[0]);
  float slope = 0;
  EXPECT(__ad_record(&records[0], expf, AD_WRT(0.0f, &slope)), 1);
  ad_pull_back(records[0], 2), ad_pull_back(records[0], 3), ad_release(records[0]);
  EXPECT(slope, 5);
  return failures != 0;
}
