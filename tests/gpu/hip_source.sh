#!/bin/bash
# Requests in HIP source: right in an emulator, and a code object that needs nothing. Then what a block cannot do.
source "$(dirname "$0")/kernels/kernels.bash"
flags=(-x hip --offload-arch=gfx90a -nogpuinc -include "$kernels/hip_dialect.h")

emulate '' "${flags[@]}" -O2
emulate '' "${flags[@]}" -O0 -g

flags+=(-nogpulib --offload-device-only --no-gpu-bundle-output -O2 -c)
adcxx "${flags[@]}" "$kernels/kernels.cu" -o kernels.hsaco
prints '' llvm-nm-22 --undefined-only kernels.hsaco

# rejects REGEX BODY: the body is on line 4.
rejects() {
    cat > bad.hip <<END
#include <ad.h>
__device__ double scratch[64], elsewhere(double);
__global__ void f(double *x) { int t = threadIdx.x;
  $2 }
__global__ void g(double *x, double *dx) { __ad_reverse(f, AD_WRT(x, dx)); }
END
    refuses "^bad.hip:$1" adcxx "${flags[@]}" bad.hip
}
rejects '4:.*`elsewhere.*` has no derivative' 'x[t] = elsewhere(x[t]);'
rejects '5:.*needs 80000 bytes of shared memory' '__shared__ double s[5000]; s[t] = x[t]; __syncthreads(); x[t] = s[0] * s[t];'
rejects '.*`s` has no constant size' 'extern __shared__ double s[]; s[t] = x[t]; __syncthreads(); x[t] = s[0] * s[t];'
rejects '.*through `scratch`' 'scratch[t] = x[t]; __syncthreads(); x[t] = scratch[0] * scratch[t];'
rejects '4:.*threads exchange values here' '__shared__ volatile double s[64]; s[t] = x[t]; x[t] = s[t ^ 1] * s[t];'
