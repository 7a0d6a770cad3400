# What the tests of CUDA and HIP source share.
source "$(dirname "${BASH_SOURCE[0]}")/../../script.bash"
kernels=$tests/gpu/kernels
cuda=${CUDA_PATH:-/opt/adcc/cuda}
needs_cuda() { [ -e "$cuda/include/cuda.h" ] || skip "no CUDA headers are in $cuda; ci/install-devices installs them"; }

# Math libraries with nothing in them, which leave the functions to the emulator.
mkdir -p empty/{nvvm/libdevice,amdgcn/bitcode}
llvm-as-22 /dev/null -o empty/nvvm/libdevice/libdevice.10.bc
for name in ocml oclc_isa_version_90a; do cp empty/nvvm/libdevice/*.bc empty/amdgcn/bitcode/$name.bc; done

# emulate KERNELS FLAG...: compiles the kernels to a GPU's IR, makes that the host's, and checks the derivatives of the
# common kernels and of those that are named.
emulate() {
    CUDA_PATH=$PWD/empty ROCM_PATH=$PWD/empty adcxx "${@:2}" -nogpulib --offload-device-only -S -emit-llvm "$kernels/kernels.cu" -o gpu.ll
    sed -E -e '/^target /d; s/,? addrspace\([0-9]\)//g; s/addrspacecast/bitcast/g; s/(ptx|amdgpu)_kernel //' \
        -e 's/"target-(cpu|features)"="[^"]*"//g; s/ (protected|hidden) / /; s/ immarg//g; s/\.p[1-5]\b/.p0/g' \
        -e 's/@(malloc|free)\(/@gpu_\1(/; s/@llvm\.(nvvm|amdgcn)\./@gpu_\1_/; :dots; s/(@gpu_\w*)\./\1_/; t dots' gpu.ll | awk '!/^declare/ || !seen[$0]++' > host.ll
    clang-22 -w host.ll "$kernels/emulator.c" -rdynamic -lm -o emulator
    prints '' ./emulator $1
}
