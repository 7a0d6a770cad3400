#!/bin/bash
# --ad-emit: NVIDIA's assembler accepts the PTX, the AMDGPU code object needs nothing, and the SPIR-V is valid.
source "$(dirname "$0")/../script.bash"
PATH=$PATH:/opt/adcc/cuda/bin
command -v ptxas > /dev/null || skip 'ptxas is not installed; ci/install-devices does that'
source=$tests/gpu/programs/derivatives.c

adcc --ad-emit=ptx "$source" -o kernels.ptx
ptxas -arch=sm_90 -v kernels.ptx -o kernels.cubin 2> usage.txt
lacks '\.extern' kernels.ptx
# kernel NAME: leaves its PTX in kernel.txt.
kernel() { sed -n "/\.entry $1_kernel(/,/^}/p" kernels.ptx > kernel.txt && contains "ret;" kernel.txt; }
kernel shared && contains '\<(atom|red)\..*add\.f64' kernel.txt
for name in both_modes taped locals nested; do kernel $name && lacks '\<(atom|red)\.|malloc' kernel.txt; done

adcc --ad-emit=amdgpu "$source" -o kernels.hsaco
llvm-readelf-22 --file-header --dyn-syms kernels.hsaco > elf.txt
contains 'DYN' elf.txt && contains 'gfx90a' elf.txt && contains 'nested_kernel\.kd' elf.txt
prints '' llvm-nm-22 --undefined-only kernels.hsaco

adcc --ad-emit=spirv "$source" -o kernels.spv
spirv-val --target-env spv1.0 kernels.spv

# A tape that grows, on each target.
cat "$tests"/gpu/programs/{parts/model,long_loops}.c > long.c
for target in ptx amdgpu spirv; do adcc --ad-emit=$target -I"$tests/gpu/programs" long.c -o long.$target; done
ptxas -arch=sm_90 long.ptx -o long.cubin
spirv-val --target-env spv1.0 long.spirv

cat > short.c <<'END'
#include <ad.h>
#include <math.h>
static float steps(float x) {
  for (int k = 0; k < 8; k++) x = x * x + STEP(x);
  return x;
}
static void slope(long i, const float *x, float *dx) { __ad_reverse(steps, AD_WRT(x[i], &dx[i])); }
void run(long n, float *x, float *dx) { __ad_offload(slope, n, AD_IN(x, n), AD_INOUT(dx, n)); }
END
# A short tape is in registers, and a sum that one index makes is plain. Square roots need no library.
CUDA_PATH=/nowhere adcc --ad-emit=ptx -DSTEP=sqrtf short.c -o short.ptx
lacks '\.local|\<(atom|red)\.|f64' short.ptx
adcc --ad-emit=amdgpu --ad-amdgpu=gfx1030 -DSTEP=expf short.c -o short.hsaco
llvm-readelf-22 --notes short.hsaco > notes.txt
contains 'gfx1030' notes.txt && contains 'private_segment_fixed_size: 0' notes.txt

refuses 'short.c:4:.*error: `exp` needs .*cuda-nvvm-tools' env CUDA_PATH=/nowhere adcc --ad-emit=ptx -DSTEP=expf short.c -o no.ptx
refuses 'short.c:4:.*error: `exp` needs .*rocm-device-libs' env ROCM_PATH=/nowhere adcc --ad-emit=amdgpu -DSTEP=expf short.c -o no.ptx
refuses 'short.c:4:.*error: OpenCL has no `j[01]`' adcc --ad-emit=spirv -DSTEP=j0f short.c -o no.ptx
refuses 'gfx90a or gfx1100' adcc --ad-amdgpu=sm_90 -c short.c
echo 'int x;' > none.c
refuses 'none.c offloads nothing' adcc --ad-emit=ptx none.c -o no.ptx
[ ! -e no.ptx ]

# Without a library the file still compiles, and keeps the reason for whoever asks for that back end.
CUDA_PATH=/nowhere adcc -c -DSTEP=expf short.c
grep -qa cuda-nvvm-tools short.o
