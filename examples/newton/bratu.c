// Solves the Bratu problem, -laplace(u) = 6 exp(u) on the unit square, by Newton's method with a sparse Jacobian.
#include <ad.h>
#include <math.h>
#include <stdio.h>

enum { SIDE = 63, N = SIDE * SIDE };

static double at(const double *u, int i, int j) { return i < 0 || j < 0 || i == SIDE || j == SIDE ? 0 : u[i * SIDE + j]; }

static void residual(const double *u, double *r, double lambda) {
  const double h = 1.0 / (SIDE + 1);
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      double around = at(u, i - 1, j) + at(u, i + 1, j) + at(u, i, j - 1) + at(u, i, j + 1);
      r[i * SIDE + j] = (4 * at(u, i, j) - around) / (h * h) - lambda * exp(at(u, i, j));
    }
}

static double dot(const double *a, const double *b) {
  double sum = 0;
  for (int k = 0; k < N; k++) sum += a[k] * b[k];
  return sum;
}

static void multiply(const struct ad_sparse *A, const double *x, double *y) {
  for (int row = 0; row < A->rows; row++) {
    y[row] = 0;
    for (int k = A->row_start[row]; k < A->row_start[row + 1]; k++) y[row] += A->value[k] * x[A->column[k]];
  }
}

// Subtracts the solution of A x = r from u, by conjugate gradients. Uses up r.
static void correct(const struct ad_sparse *A, double *r, double *u) {
  static double p[N], Ap[N];
  for (int k = 0; k < N; k++) p[k] = r[k];
  for (double square = dot(r, r), goal = 1e-20 * square; square > goal;) {
    multiply(A, p, Ap);
    double step = square / dot(p, Ap), last = square;
    for (int k = 0; k < N; k++) u[k] -= step * p[k], r[k] -= step * Ap[k];
    square = dot(r, r);
    for (int k = 0; k < N; k++) p[k] = r[k] + square / last * p[k];
  }
}

int main(void) {
  static double u[N], r[N];
  struct ad_sparse J = {0};
  for (int iteration = 0; iteration < 20; iteration++) {
    // Computes the residual too. The first call finds the pattern, and the others reuse it.
    __ad_sparse_jacobian(&J, residual, AD_IN(u, N), AD_OUT(r, N), 6.0);
    double size = sqrt(dot(r, r) / N);
    printf("iteration %d: residual %.1e\n", iteration, size);
    if (size < 1e-9) break;
    correct(&J, r, u);
  }
  printf("%d unknowns, %d entries, u at the centre %.3f\n", N, J.row_start[N], u[N / 2]);
  ad_sparse_free(&J);
}
