#!/bin/bash
# Offloads on more threads than there are cores, without optimisation.
source "$(dirname "$0")/on_device.bash"
export ADCC_THREADS=5
run_programs cpu -O0 -g
