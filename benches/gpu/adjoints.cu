// Two kernels, each with adcc's adjoint and one written by hand. Blocks have 256 threads, and n is a multiple of that.
#include <ad.h>

#define ADJOINT(name) extern "C" __global__ void name(const double *x, double *dx, double *y, double *dy)
#define INDEX int(blockIdx.x * blockDim.x + threadIdx.x)

__global__ void steps(const double *x, double *y) {
  double z = x[INDEX];
  for (int k = 0; k < 8; k++) z = 0.5 * z * exp(-z) + 0.3;
  y[INDEX] = z;
}
ADJOINT(steps_by_adcc) { __ad_reverse(steps, AD_WRT(x, dx), AD_WRT(y, dy)); }
ADJOINT(steps_by_hand) {
  double z = x[INDEX], slope = dy[INDEX];
  for (int k = 0; k < 8; k++) {
    double e = exp(-z);
    slope *= 0.5 * e * (1 - z), z = 0.5 * z * e + 0.3;
  }
  y[INDEX] = z, dy[INDEX] = 0, dx[INDEX] += slope;
}

__global__ void ring(const double *x, double *y) {
  __shared__ double cells[256];
  int t = threadIdx.x;
  cells[t] = x[INDEX];
  __syncthreads();
  y[INDEX] = cells[(t + 255) & 255] * cells[(t + 1) & 255] + cells[t];
}
ADJOINT(ring_by_adcc) { __ad_reverse(ring, AD_WRT(x, dx), AD_WRT(y, dy)); }
ADJOINT(ring_by_hand) {
  __shared__ double cells[256], seeds[256];
  int t = threadIdx.x;
  cells[t] = x[INDEX], seeds[t] = dy[INDEX];
  __syncthreads();
  y[INDEX] = cells[(t + 255) & 255] * cells[(t + 1) & 255] + cells[t], dy[INDEX] = 0;
  dx[INDEX] += seeds[t] + seeds[(t + 1) & 255] * cells[(t + 2) & 255] + seeds[(t + 255) & 255] * cells[(t + 254) & 255];
}
