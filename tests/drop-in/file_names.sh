#!/bin/bash
# Paths with spaces and non-ASCII letters, and CRLF sources, work throughout.
. "$(dirname "$0")/../script.bash"

folder="$PWD/mes modèles 数"
mkdir -p "$folder/bin"
cp "$(command -v adcc)" "$(command -v adcc-engine)" "$folder/bin"
export PATH="$folder/bin:$PATH" XDG_CACHE_HOME="$folder/cache"

write_cube
for file in main model square; do sed 's/$/\r/' $file.c > "$folder/$file é.c"; done
adcc -O2 -MD -c "$folder/model é.c" "$folder/square é.c"
ar rcs "$folder/libmodèle 1.a" 'model é.o' 'square é.o'
gives "$cube" adcc "$folder/main é.c" -L "$folder" '-lmodèle 1'
refuses 'mes modèles 数/model é\.c:1:[0-9]+: error: ' adcc "$folder/main é.c" 'model é.o'
