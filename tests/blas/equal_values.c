// Equal eigenvalues or singular values, in results that do not depend on the choice of their vectors. The identity has
// three, a ring of six atoms has pairs, and a tall matrix of rank 1 has two singular values that are 0.
// flags: -llapacke -lopenblas
// opt: -O2
#include "case.h"
#include <complex.h>
#include <lapacke.h>

static void near_identity(const double *x, double *a) {
  memcpy(a, (double[]){1 + x[0], x[1], x[2], x[1], 1 + x[3], x[4], x[2], x[4], 1 - x[0]}, 9 * sizeof *a);
}

static double of_values(const double *x, char job, double offset) {
  double a[9], w[3], sum = 0;
  near_identity(x, a);
  LAPACKE_dsyev(LAPACK_COL_MAJOR, job, 'L', 3, a, 3, w);
  for (int i = 0; i < 3; i++) sum += (w[i] - offset) * (w[i] - offset);
  return sum + x[3];
}
static double without_vectors(const double *x) { return of_values(x, 'N', 0); }
static double at_optimum(const double *x) { return of_values(x, 'V', 1); }

static double entry_of_function(const double *x, double g(double), int n) {
  double a[9], w[3], sum = 0;
  near_identity(x, a);
  LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'U', n, a, 3, w);
  for (int k = 0; k < n; k++) sum += a[3 * k] * g(w[k]) * a[3 * k + 1];
  return sum;
}
static double root(const double *x) { return entry_of_function(x, sqrt, 3); }
static double logarithm(const double *x) { return entry_of_function(x, log, 3); }
static double exponential_of_pair(const double *x) { return entry_of_function(x, exp, 2); }

static double bond(const double *x, int is_smeared) {
  double h[36] = {0}, w[6], sum = 0;
  for (int i = 0; i < 6; i++) h[6 * i + (i + 1) % 6] = h[6 * ((i + 1) % 6) + i] = x[i % 5] - 1;
  LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', 6, h, 6, w);
  for (int k = 0; k < 6; k++) sum += h[6 * k] * h[6 * k + 1] * (is_smeared ? 1 / (1 + exp(w[k])) : k < 3);
  return sum;
}
static double filled_shells(const double *x) { return bond(x, 0); }
static double smeared(const double *x) { return bond(x, 1); }

static double hermitian(const double *x) {
  double complex a[4] = {2 + x[0], x[1] + I * x[2], 0, 2 + x[3]}, sum = 0;
  double w[2];
  LAPACKE_zheev(LAPACK_COL_MAJOR, 'V', 'L', 2, a, 2, w);
  for (int k = 0; k < 2; k++) sum += a[2 * k] * w[k] * w[k] * conj(a[2 * k + 1]);
  return creal(sum) + 2 * cimag(sum);
}

static double from_factors(const double *x, int m, int rank, int power) {
  double a[12] = {x[0], x[1], x[2], 0, x[3], -x[0], x[4], x[1], 0, x[2], x[3], x[4]}, s[3], u[16], vt[9], sum = 0;
  for (int i = 0; i < rank; i++) a[5 * i] += 1;
  LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', m, 3, a, 4, s, u, 4, vt, 3);
  for (int k = 0; k < (power < 0 ? rank : 3); k++) sum += u[4 * k + 1] * (power == 1 ? s[k] : 1) * vt[k] + s[k] * s[k];
  return sum;
}
static double rotation(const double *x) { return from_factors(x, 3, 3, 0); }
static double rebuilt(const double *x) { return from_factors(x, 4, 3, 1); }
static double truncated(const double *x) { return from_factors(x, 4, 1, -1); }

#define EACH(X) \
  X(without_vectors) X(at_optimum) X(root) X(logarithm) X(exponential_of_pair) X(filled_shells) X(smeared) X(hermitian) \
  X(rotation) X(rebuilt) X(truncated)
EACH(REQUESTS)
#define AT_ZERO(f) CHECK(f, 5, AT(0));
int main(void) {
  EACH(AT_ZERO)
  return failures != 0;
}
