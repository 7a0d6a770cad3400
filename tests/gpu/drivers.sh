#!/bin/bash
# The runtime against mocks of CUDA's, HIP's and OpenCL's drivers: what it copies, and what it says when a call fails.
source "$(dirname "$0")/../script.bash"
mocks=$tests/gpu/mocks
unset ADCC_DEVICE
ulimit -c 0

mkdir cuda hip opencl absent
clang-22 -O1 -shared -fPIC "$mocks/gpu.c" -o cuda/libcuda.so.1
clang-22 -O1 -shared -fPIC -DHIP "$mocks/gpu.c" -o hip/libamdhip64.so.7
clang-22 -std=c23 -shared -fPIC "$mocks/opencl.c" -o opencl/libOpenCL.so.1
# Files that cannot be loaded hide the drivers that this machine may have.
touch absent/{libcuda.so.1,libOpenCL.so.1,libamdhip64.so{,.5,.6,.7}}
adcc -O2 -c "$mocks/user.c"
gcc user.o -o user

# with DRIVER VARIABLE=VALUE... COMMAND...
with() { env LD_LIBRARY_PATH="$PWD/$1:$PWD/absent" "${@:2}"; }
right='6291459 3'

prints "cpu $right" with absent ./user
refuses 'user.c:16:3: error: cannot use ADCC_DEVICE=cuda: no driver is installed.*libcuda1' with absent ADCC_DEVICE=cuda ./user
refuses 'no driver is installed.*libamdhip64-5' with absent ADCC_DEVICE=hip ./user
refuses 'no driver is installed.*ocl-icd-libopencl1' with absent ADCC_DEVICE=opencl ./user
refuses 'the back ends are cuda, hip, opencl and cpu' with absent ADCC_DEVICE=metal ./user

for driver in cuda hip; do
    # 8 MiB are the zeros that sums start from. Only the first and last chunk of 4 MiB have no kernel beside them.
    prints "$driver $right"$'\nin 72 MiB, out 32 MiB, beside a kernel 84 MiB' with $driver ./user
    prints "$driver $right"$'\nin 72 MiB, out 32 MiB, beside a kernel 0 MiB' with $driver ./user keep
    prints "cpu $right" with $driver ADCC_DEVICE=cpu ./user

    with $driver MOCK_MEMORY=$((48 << 20)) ./user > output
    contains "$driver $right" output
    refuses 'Mock 0 is out of memory: 33554[0-9]{3} more bytes' with $driver MOCK_MEMORY=$((48 << 20)) ./user keep

    for function in $(nm -D --defined-only --just-symbols $driver/*.so.* | grep -E '^(cu|hip)' | grep -v ErrorString); do
        refuses "error: .*${driver^^} cannot .*: planted failure \(status 99\)" \
            with $driver ADCC_DEVICE=$driver MOCK_FAIL="$function 99" ./user keep
    done
done

# A device that was not asked for gives way: silently if it does not start, and with a warning if it refuses the code.
prints "cpu $right" with cuda MOCK_FAIL='cuInit 100' ./user
with cuda MOCK_FAIL='cuModuleLoadData 222' ./user keep > output 2>&1
contains 'user.c:16:3: warning: this runs on the CPU, not on Mock 0: CUDA cannot load the kernels' output
contains "cpu $right" output

refuses 'user.c:16:3: error: .*Mock 0 has no double precision' with opencl ADCC_DEVICE=opencl MOCK_NO_DOUBLES=1 ./user
with opencl MOCK_NO_DOUBLES=1 ./user > output 2>&1
contains 'warning: .*no double precision' output
contains "cpu $right" output
refuses 'the kernels are SPIR-V 1.0, and Mock 0 takes only SPIR-V_2.0' with opencl ADCC_DEVICE=opencl MOCK_LANGUAGES=SPIR-V_2.0 ./user
refuses 'Mock 0 is out of memory' with opencl MOCK_FAIL='clCreateBuffer -4' ./user
refuses 'cannot launch a kernel: out of memory' with opencl MOCK_FAIL='clEnqueueNDRangeKernel -4' ./user
refuses 'cannot build the kernels \(status -11\): the log' with opencl ADCC_DEVICE=opencl MOCK_FAIL='clBuildProgram -11' ./user
for function in $(nm -D --defined-only --just-symbols opencl/*.so.* | grep '^cl' | grep -Ev 'ReleaseProgram|BuildInfo'); do
    refuses 'error: .*(OpenCL cannot .*status -99|no OpenCL device takes SPIR-V.*pocl-cpu)' \
        with opencl ADCC_DEVICE=opencl MOCK_FAIL="$function -99" ./user keep
done
