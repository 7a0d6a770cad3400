#!/bin/bash
# A missing or mismatched clang is an error that names the package to install.
. "$(dirname "$0")/../script.bash"

write_cube
mkdir tools
ln -s "$(command -v adcc)" "$(command -v adcxx)" tools
refuses 'clang-22 is not on PATH; install the package clang-22' env PATH="$PWD/tools" adcc -c square.c
refuses 'install the package clang-22' env PATH="$PWD/tools" adcxx -c square.c

printf '#!/bin/sh\necho 14.0.6\n' > tools/clang-22
chmod +x tools/clang-22
refuses '14\.0\.6.*install the package clang-22' env PATH="$PWD/tools" adcc -c square.c

printf '#!/bin/sh\nexec %s "$@"\n' "$(command -v clang-22)" > tools/clang-22
gives "$cube" env PATH="$PWD/tools:$PATH" adcc main.c model.c square.c

# Without LLVM installed, the commands must still start in order to say so.
readelf --dynamic "$(command -v adcc)" "$(command -v adcxx)" > needed.txt
lacks LLVM needed.txt

cp "$(command -v adcc)" lonely
refuses 'adcc-engine is missing' ./lonely -c square.c
