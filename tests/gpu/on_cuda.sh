#!/bin/bash
# Offloads on an NVIDIA GPU.
source "$(dirname "$0")/on_device.bash"
run_programs cuda -O2
