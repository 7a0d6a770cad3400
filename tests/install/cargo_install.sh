#!/bin/bash
# Installed commands work with the checkout and the build folder deleted.
. "$(dirname "$0")/../script.bash"

copy_checkout

# What is installed does not depend on the profile, and the unoptimised one builds sooner.
install="cargo install --quiet --locked --debug --config profile.dev.debug=false --target-dir $PWD/build"
$install --root from-path --path checkout/driver
$install --root from-git --git "file://$PWD/checkout" adcc
rm -rf checkout build

write_cube
export XDG_CACHE_HOME=$PWD/cache
for root in from-path from-git; do
    gives "$cube" $root/bin/adcc main.c model.c square.c
    gives "$cube" $root/bin/adcxx -x c++ main.c model.c square.c
done

# The crate `ad` travels inside the commands.
PATH=$PWD/from-path/bin:$PATH "$tests/../examples/rust/run"
