#!/bin/bash
# The drivers at an order that takes several panels and blocks, with a part of one left over.
source "$(dirname "$0")/../script.bash"

adcc -O1 -DSECONDS=0 "$tests/../benches/libraries/drivers.c" -llapacke -lopenblas -o drivers
OPENBLAS_NUM_THREADS=1 ./drivers 150 > times.txt
