/* Log-likelihood of n points under a mixture of k Gaussians in d dimensions. The threads share out the points, so all
 * of them add to the adjoint of every parameter. */
#include "bench.h"

enum { D = 20, K = 50, POINTS = 1000, TRIANGLE = D * (D - 1) / 2, INPUTS = K * (1 + 2 * D + TRIANGLE) };
static double points[POINTS * D];

static double log_sum_exp(const double *v, int n) {
  double top = v[0], sum = 0;
  for (int i = 1; i < n; i++)
    if (v[i] > top) top = v[i];
  for (int i = 0; i < n; i++) sum += exp(v[i] - top);
  return top + log(sum);
}

static double gmm(const double *x, const double *points, int d, int k, int n) {
  const double *alpha = x, *mean = x + k, *log_diag = mean + k * d, *lower = log_diag + k * d;
  double *diag = malloc(k * d * sizeof *diag), *log_det = calloc(k, sizeof *log_det), total = 0;
  for (int c = 0; c < k; c++)
    for (int j = 0; j < d; j++) diag[c * d + j] = exp(log_diag[c * d + j]), log_det[c] += log_diag[c * d + j];
#pragma omp parallel
  {
    double *term = malloc(k * sizeof *term), *centred = malloc(d * sizeof *centred);
#pragma omp for reduction(+ : total)
    for (int i = 0; i < n; i++) {
      for (int c = 0; c < k; c++) {
        const double *factor = lower + c * (d * (d - 1) / 2);
        double norm = 0;
        for (int j = 0; j < d; j++) centred[j] = points[i * d + j] - mean[c * d + j];
        for (int r = 0; r < d; r++) {
          double y = diag[c * d + r] * centred[r];
          for (int j = 0; j < r; j++) y += factor[r * (r - 1) / 2 + j] * centred[j];
          norm += y * y;
        }
        term[c] = alpha[c] + log_det[c] - 0.5 * norm;
      }
      total += log_sum_exp(term, k);
    }
    free(term), free(centred);
  }
  free(diag), free(log_det);
  return total - n * (log_sum_exp(alpha, k) + 0.5 * d * log(2 * M_PI));
}

static volatile int d = D, k = K, n = POINTS;
static double value(const double *x) { return gmm(x, points, d, k, n); }
static double gradient(const double *x, double *dx) { return __ad_reverse(gmm, AD_WRT(x, dx), (double *)points, d, k, n); }

int main(void) {
  static double x[INPUTS];
  fill(points, POINTS * D, -1, 1), fill(x, INPUTS, -0.3, 0.3);
  return measure("gmm", value, gradient, x, INPUTS);
}
