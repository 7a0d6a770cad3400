#!/bin/bash
# With relocatable device code, a request reaches the device functions and variables of other files.
source "$(dirname "$0")/kernels/kernels.bash"
needs_cuda
PATH=$PATH:$cuda/bin
flags=(-O2 -w --cuda-path="$cuda" --offload-arch=sm_80 -fgpu-rdc) libraries=(-L"$cuda/lib64" -lcudart)

cat > main.cu <<'END'
#include <ad.h>
__device__ double model(double);
extern "C" __global__ void slope(double *x) { x[1] = 0, __ad_reverse(model, AD_WRT(x[0], x + 1)); }
int main(int argc, char **) { if (argc > 1) slope<<<1, 1>>>(nullptr); }
END
cat > model.cu <<'END'
__device__ double scale = 2;
__device__ double model(double x) { return scale * sin(x); }
END
adcxx "${flags[@]}" -c main.cu model.cu
llvm-ar-22 rc libmodel.a model.o
for inputs in 'main.cu model.cu' 'main.o libmodel.a --offload-link'; do
    adcxx "${flags[@]}" $inputs "${libraries[@]}" -o program
    # The kernel is there, with the sine's slope and the variable, and nothing is left to link.
    llvm-objcopy-22 -O binary --only-section=.nv_fatbin program image
    strings image > names.txt
    contains '^slope$' names.txt && contains '^scale$' names.txt && contains cudart_sin_cos names.txt
    lacks '__adcc_device_record' names.txt
done
refuses 'main.cu:3:.*`model.*` has no derivative' adcxx "${flags[@]}" main.o --offload-link "${libraries[@]}"
refuses 'main.cu:3:.*`model.*` has no derivative' adcxx "${flags[@]::4}" -c main.cu
