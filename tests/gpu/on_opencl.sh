#!/bin/bash
# Offloads on an OpenCL device, which without a GPU is PoCL.
source "$(dirname "$0")/on_device.bash"
export POCL_CACHE_DIR=$PWD
run_programs opencl -O2
