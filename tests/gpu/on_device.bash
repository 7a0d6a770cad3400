# run_programs BACK_END: builds the programs that run everywhere, and runs them there. Skips if it has no device.
source "$(dirname "${BASH_SOURCE[0]}")/../script.bash"

run_programs() {
    adcc "$tests/gpu/programs/probe.c" -o probe
    local why
    why=$(./probe "$1") || skip "$why"
    for source in "$tests"/gpu/programs/{derivatives.c,transfers.c,lambdas.cpp}; do
        compiler=adcc
        [[ $source = *.cpp ]] && compiler=adcxx
        $compiler "${@:2}" -Wall -Wextra -Werror "$source" -o program -lm
        prints '' env ADCC_DEVICE="$1" ./program
    done
    adcc "${@:2}" -c "$tests"/gpu/programs/{long_loops,parts/model}.c
    adcc long_loops.o model.o -o program -lm
    prints '' env ADCC_DEVICE="$1" ./program
    refuses 'model.c:[0-9]+:3: error: the device has no more memory for the tape' env ADCC_DEVICE="$1" ADCC_MEMORY=64K ./program
}
