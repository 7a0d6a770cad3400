#!/bin/bash
# Offloads on an AMD GPU. ADCC_TEST_AMDGPU names its processor.
source "$(dirname "$0")/on_device.bash"
run_programs hip -O2 --ad-amdgpu="${ADCC_TEST_AMDGPU:-gfx90a}"
