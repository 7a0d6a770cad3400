#!/bin/bash
# Requests in CUDA source: right in an emulator, accepted by ptxas, and atomic only where threads may meet.
source "$(dirname "$0")/kernels/kernels.bash"
needs_cuda
flags=(--cuda-path="$cuda" --offload-arch=sm_80)

emulate 'shuffled irregular in_step maths' "${flags[@]}" -O2
refuses 'kernels.cu:[0-9]+:[0-9]+: error: the device has no more memory for the tape' env NO_HEAP=1 ./emulator
contains cudaLimitMallocHeapSize errors.txt

# The whole compilation, with the host's side and ptxas.
adcxx "${flags[@]}" -O2 -Wall -Werror -c -save-temps "$kernels/kernels.cu"
ptx=kernels-cuda-nvptx64-nvidia-cuda-sm_80.s
grep '\.extern' $ptx | grep -Ev '__assertfail|malloc|free' > external.txt || true
lacks . external.txt
kernel() { sed -n "/\.entry $1(/,/^}/p" $ptx > kernel.txt && contains 'ret;' kernel.txt; }
for name in local pointwise_forward stencil_forward; do kernel $name && lacks '\<(atom|red)\.' kernel.txt; done
kernel gather_reverse && contains '\<(atom|red)\..*global.*add\.f64' kernel.txt
kernel tiles_reverse && contains '\<(atom|red)\..*shared.*add\.f64' kernel.txt
# A seed is taken and cleared in one step.
kernel pointwise_reverse && contains 'atom\..*global.*exch' kernel.txt
# These test the shape of their launch, and then add plainly.
for name in pointwise_reverse strided_reverse; do kernel $name && contains 'nctaid\.y' kernel.txt; done
