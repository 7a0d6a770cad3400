#!/bin/bash
# Objects and archives that an earlier release compiled still link: one holds a waiting request, one the model.
# They are `write_cube` at -O1. Never write them again.
. "$(dirname "$0")/../script.bash"
gives "$cube" adcc "$tests"/formats/version-1.{o,a}

write_main
gives "$cube" adcc -O2 main.c "$tests/formats/version-1.a"
