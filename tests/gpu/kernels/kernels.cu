// Kernels that map x to y, each with its adjoint and its tangent. They run as 3 blocks of 8 x 4 or of 32 threads.
#include <ad.hpp>

#define KERNEL(name) extern "C" __global__ void name(const double *x, double *y, int n)
#define WITH_SHADOWS(name) extern "C" __global__ void name(const double *x, double *dx, double *y, double *dy, int n)
#define DERIVATIVES(name)                                                       \
  WITH_SHADOWS(name##_reverse) { __ad_reverse(name, AD_WRT(x, dx), AD_WRT(y, dy), n); } \
  WITH_SHADOWS(name##_forward) { __ad_forward(name, AD_WRT(x, dx), AD_WRT(y, dy), n); }
#define INDEX int(blockIdx.x * blockDim.x + threadIdx.x)

__constant__ double weights[2] = {0.5, 1.5};

KERNEL(pointwise) {
  int i = INDEX;
  if (i < n) y[i] = sin(x[i]) * exp(x[i]) * weights[i % 2] + rsqrt(x[i]);
}
DERIVATIVES(pointwise)

KERNEL(gather) {
  int i = INDEX;
  if (i >= n) return;
  double sum = 0;
  for (int j = 0; j < n; j += 7) sum += cos(x[i] * x[j]);
  y[i] = tanh(sum / n);
}
DERIVATIVES(gather)

// A tree of barriers, and an atomic sum over the blocks.
KERNEL(reduce) {
  __shared__ double partial[32];
  int t = threadIdx.x;
  partial[t] = INDEX < n ? log(x[INDEX] + 1) : 0;
  __syncthreads();
  for (int half = 16; half > 0; half /= 2) {
    if (t < half) partial[t] += partial[t + half] * (1 + 0.1 * partial[t]);
    __syncthreads();
  }
  if (t == 0) atomicAdd(y, partial[0]);
}
DERIVATIVES(reduce)

// Every thread adds to one result, whose seed they all need.
KERNEL(total) {
  double term = x[INDEX % n];
  atomicAdd(y, term * term);
}
DERIVATIVES(total)

// Steps that overwrite what the neighbours have read, with the barriers in a callee.
__device__ __attribute__((noinline)) void relax(double *cells, int t) {
  double next = cells[t] + 0.2 * sin(cells[(t + 1) % 32] * cells[(t + 31) % 32]);
  __syncthreads();
  cells[t] = next;
  __syncthreads();
}
KERNEL(stencil) {
  __shared__ double cells[32];
  int t = threadIdx.x;
  cells[t] = INDEX < n ? x[INDEX] : 1;
  __syncthreads();
  for (int step = 0; step < n / 16 && step < 20; step++) relax(cells, t);
  if (INDEX < n) y[INDEX] = cells[31 - t] * cells[t];
}
DERIVATIVES(stencil)

// A product of tiles, in a block of two dimensions.
KERNEL(tiles) {
  __shared__ double a[4][8], b[8][4];
  int column = threadIdx.x, row = threadIdx.y;
  double sum = 0;
  for (int tile = 0; tile < 2; tile++) {
    a[row][column] = x[32 * tile + 8 * row + column], b[column][row] = x[20 + blockIdx.x + 30 * tile + 4 * column + row];
    __syncthreads();
    for (int k = 0; k < 8; k++) sum += a[row][k] * b[k][column % 4];
    __syncthreads();
  }
  if (column < 4) y[16 * blockIdx.x + 4 * row + column] = sum;
}
DERIVATIVES(tiles)

// Requests inside device code: on local variables, through a helper, typed, nested, and with a rule.
__device__ double staircase(double x) { return x * x * x; }
__device__ double staircase_slope(double x) { return 3 * x * x; }
AD_PARTIAL(staircase, 0, staircase_slope);

struct Point { double u, v; };
__device__ double energy(const double *p, Point at) {
  double e = at.u;
  for (int k = 0; k < 3; k++) e = e * sin(p[k] + at.v) + staircase(p[k]);
  return e;
}
__device__ __attribute__((noinline)) void add_gradient(const double *p, double *dp) { __ad_reverse(energy, AD_WRT(p, dp), Point{1, 2}); }

KERNEL(local) {
  int i = INDEX;
  if (i + 2 >= n) return;
  double own[3] = {x[i], x[i + 1], x[i + 2]}, gradient[3] = {};
  add_gradient(own, gradient);
  auto cube = [](double z) { return z * z * z; };
  y[i] = gradient[0] * gradient[1] + gradient[2] + ad::forward(cube, ad::wrt(own[0], 1.0)) + __ad_differentiate(staircase, 0)(own[1]);
}
DERIVATIVES(local)

KERNEL(strided) {
  for (int i = INDEX; i < n; i += blockDim.x * gridDim.x) y[i] = x[i] * x[i];
}
WITH_SHADOWS(strided_forward) { __ad_forward(strided, AD_WRT(x, dx), AD_WRT(y, dy), n); }
__device__ void square(const double *x, double *y) { *y = *x * *x; }
WITH_SHADOWS(strided_reverse) {
  for (int i = INDEX; i < n; i += blockDim.x * gridDim.x) ad::reverse(square, ad::wrt(x + i, dx + i), ad::wrt(y + i, dy + i));
}

// A ray steps through a medium until it is absorbed, which takes from 20 to 1000 steps.
KERNEL(march) {
  int i = INDEX;
  if (i >= n) return;
  double place = x[i], light = 1, glow = 0;
  for (double left = 1, step = 0.05 / (1 + i * i % 50); left > step / 2 && light > 1e-3; left -= step) {
    double density = 1 + sin(3 * place);
    glow += light * density * step, light *= 1 - density * step, place += step * light;
  }
  y[i] = glow;
}
DERIVATIVES(march)

#ifndef __HIP__
#include "cuda_only.h"
#endif
