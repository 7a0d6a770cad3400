#!/bin/bash
# What `make install` leaves works after it has been moved. `make test-dist` tries the packages in the same way.
. "$(dirname "$0")/../script.bash"

"$tests/../packaging/install" "$(dirname "$(command -v adcc)")" first
mv first prefix
PATH=$PWD/prefix/bin:$PATH "$tests/install/use-prefix" "$PWD/prefix"
