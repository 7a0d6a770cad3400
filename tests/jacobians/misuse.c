// Each mistake in a request with lanes, or for a matrix, is named at its own line.
// opt: -O2
// error: misuse.c:24:\d+: error: the count of lanes must be a constant from 1 to 64
// error: misuse.c:25:\d+: error: argument 0 of `norm` has shadows in an array that has room for 2 of the 4 lanes
// error: misuse.c:26:\d+: error: argument 0 of `norm` needs an array of shadows
// error: misuse.c:27:\d+: error: argument 0 of `norm` is marked with AD_WRT
// error: misuse.c:28:\d+: error: the array for the slopes must hold the reals that `norm` returns
// error: misuse.c:29:\d+: error: argument 0 of `norm` and its shadow point to different types
// error: misuse.c:30:\d+: error: this request takes one argument marked with AD_IN
// error: misuse.c:31:\d+: error: a Jacobian needs outputs
// error: misuse.c:32:\d+: error: a gradient or a Hessian takes one output
// error: misuse.c:33:\d+: error: the arrays before the function must hold reals of the inputs' type
// error: misuse.c:34:\d+: error: a sparse matrix must be given as the address of a `struct ad_sparse`
// error: misuse.c:35:\d+: error: `copy` returns no real number
#include <ad.h>

static double norm(const double *x) { return x[0] * x[0] + x[1] * x[1]; }
static void copy(const double *x, double *y) { y[0] = x[0], y[1] = x[1]; }

double x[2], y[2], dx[2][2], flat[4], slopes[4];
float single[2][2];

void mistakes(int count) {
  __ad_reverse_lanes(count, norm, AD_LANES(x, dx));
  __ad_reverse_lanes(4, norm, AD_LANES(x, dx));
  __ad_reverse_lanes(2, norm, AD_LANES(x, flat));
  __ad_reverse_lanes(2, norm, AD_WRT(x, flat));
  __ad_forward_lanes(2, single[0], norm, AD_LANES(x, dx));
  __ad_reverse_lanes(2, norm, AD_LANES(x, single));
  __ad_gradient(flat, norm, x);
  __ad_jacobian(flat, norm, AD_IN(x, 2));
  __ad_hessian(flat, copy, AD_IN(x, 2), AD_OUT(y, 2));
  __ad_hessian(single, norm, AD_IN(x, 2));
  __ad_sparse_hessian(flat, norm, AD_IN(x, 2));
  __ad_gradient(flat, copy, AD_IN(x, 2), y);
}
