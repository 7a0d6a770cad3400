#!/bin/bash
# A document that an earlier release wrote still compiles, as it is and through a module. Never write it again.
. "$(dirname "$0")/../script.bash"
cp "$tests"/formats/{model.c.in,version-1.xaif} .
adcc -xc model.c.in -o built-in
for module in 'cat version-1.xaif' 'adcc-xaif-forward < version-1.xaif'; do
    gives "$(./built-in)" adcc -xc model.c.in --ad-xaif-module="$module"
done
