#!/bin/bash
# Every shell command in the README and the manual works as it is written, and the messages shown are real.
. "$(dirname "$0")/../script.bash"
root=$tests/..
sed -n '/^```sh$/,/^```$/{/^```/!p}' "$root/README.md" "$root"/docs/*.md | sed 's/  *#.*//' | sort -u > unused.txt

# tick START: sets `command` to the manual's one line that starts so.
tick() {
    command=$(grep -e "^$1" unused.txt) && [ "$(wc -l <<< "$command")" = 1 ] || fail "not one command starts with: $1"
    grep -vxF -e "$command" unused.txt > rest.txt || true
    mv rest.txt unused.txt
}
as_written() { tick "$1" && { bash -c "$command" > output.txt 2>&1 || fail "$command: $(cat output.txt)"; }; }

# These set up the machine, as CI does, or take minutes. `make test-dist`, `install/`, `python/`, `rust/` and `gpu/` try them.
for start in 'make run' 'make test' 'make install' 'sudo.*\.deb' 'sudo.*llvm' 'sudo.*qemu' micromamba 'cargo install' 'pip install' \
    adrustc kit/run; do tick "$start"; done
for start in benches/gpu benches/gradients benches/jacobians; do tick $start; test -x "$root/${command%% *}"; done

as_written 'adcc -M'
contains '/ad\.h' output.txt

write_main
echo 'double model(double x) { return x * x * x; }' | cat main.c - > model.c
for start in 'adcc -O2 model.c' OMPI_CC 'adcc -O2 --ad-xaif'; do as_written "$start"; prints "$cube" ./a.out; rm a.out; done
adcc model.c -o model; as_written ADCC_MEMORY; rm model
as_written 'adcc --target'; as_written qemu; prints "$cube" cat output.txt; rm model
mkdir mpich; ln -s "$(command -v mpicc.mpich)" mpich/mpicc
PATH=$PWD/mpich:$PATH as_written MPICH_CC; prints "$cube" ./a.out
printf '%s\n' 'use mpi_f08' 'call MPI_Init()' 'call MPI_Finalize()' end > plate.f90
ln -s "$(command -v mpif90.mpich)" mpich/mpif90
as_written OMPI_FC; PATH=$PWD/mpich:$PATH as_written MPICH_FC

echo 'model: model.c' > Makefile
as_written 'make CC'; prints "$cube" ./model
printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(m C CXX)' 'add_executable(model model.c)' > CMakeLists.txt
as_written 'cmake.*_C_COMPILER'; cmake --build build; prints "$cube" build/model
printf '%s\n' 'AC_INIT([m], [1])' AC_PROG_CC AC_PROG_CXX 'AC_CONFIG_FILES([Makefile])' AC_OUTPUT > configure.ac
printf '%s\n' 'CC = @CC@' 'model: model.c' > Makefile.in
autoconf; rm -r model build
as_written './configure'; make; prints "$cube" ./model
printf '%s\n' "project('m', 'c', 'cpp')" "executable('model', 'model.c')" > meson.build
as_written 'CC=.*meson'; meson compile -C build; prints "$cube" build/model; rm -r build

echo 'double model(double x) { return x * x * x; }' > model.c
echo '#include <ad.h>
double model(double);
double slope(double x) { return __ad_forward(model, AD_WRT(x, 1.0)); }' | tee request.c > derivatives.c
echo 'double slope(double); int main(void) { return slope(2) != 12; }' > client.c
as_written 'adcc -O2 -shared'; as_written 'gcc client.c'; LD_LIBRARY_PATH=. prints '' ./a.out
as_written 'adcc --ad-emit=c'; as_written 'gcc -O3'; prints '' ./a.out

cat > model.f90 <<'END'
subroutine model(x, y)
  real(8) :: x, y
  y = x**3
end
END
cat > gradient.f90 <<'END'
subroutine slope(x, dy)
  use ad
  real(8) :: x, y, dx, dy
  external model
  dx = 1
  call ad_forward(model, ad_wrt, x, dx, ad_wrt, y, dy)
end
END
printf '%s\n' 'real(8) :: dy' 'call slope(2d0, dy)' 'if (dy /= 12) error stop' end > client.f90
cat gradient.f90 client.f90 > main.f90
as_written 'adfc -O2 model.f90'; prints '' ./main
as_written 'adfc -O2 -shared'; as_written gfortran; LD_LIBRARY_PATH=. prints '' ./a.out
printf '%s\n' 'cmake_minimum_required(VERSION 3.20)' 'project(m Fortran)' 'add_executable(main model.f90 main.f90)' > CMakeLists.txt
as_written 'cmake.*_Fortran_COMPILER'; cmake --build build; prints '' build/main
cat main.f90 >> model.f90
as_written 'adfc -O2 --ad-xaif'; prints '' ./a.out; test -s in.xaif -a -s out.xaif

[ ! -s unused.txt ] || fail "nothing tries: $(cat unused.txt)"

cp "$tests/refused/no_body.c" drag.c
refuses tabulated_drag adcc -I"$tests" drag.c
shows errors.md errors.txt

cat > model.c <<'END'
#include <ad.h>
double diffuse(double *u, int n, int steps) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n; i++) u[i] += 0.1 * u[i] * u[i - 1];
  return u[n - 1];
}
double gradient(double *u, double *du, int n, int steps) { return __ad_reverse(diffuse, AD_WRT(u, du), n, steps); }
END
adcc -O2 -c --ad-report model.c 2> report.txt
shows performance.md report.txt
