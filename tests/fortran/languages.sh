#!/bin/bash
# One request crosses C, Fortran and a submodule, and gfortran uses a library of derivatives.
source "$(dirname "$0")/../script.bash"

cat > shapes.f90 <<'END'
module shapes
  interface
    real(8) module function times_square(x)
      real(8), intent(in) :: x
    end function
  end interface
contains
  real(8) function model(x) bind(c)
    real(8), value :: x
    model = times_square(x)
  end function
end module
END
cat > bodies.f90 <<'END'
submodule (shapes) bodies
  interface
    real(8) function square(x) bind(c)
      real(8), value :: x
    end function
  end interface
contains
  module procedure times_square
    times_square = x * square(x)
  end procedure
end submodule
END
cat > slope.f90 <<'END'
subroutine slope(x, dx)
  use ad
  use shapes
  real(8) :: x, dx, y, dy
  dx = 0
  dy = 1
  call ad_reverse(f, ad_wrt, x, dx, ad_wrt, y, dy)
contains
  subroutine f(x, y)
    real(8) :: x, y
    y = model(x)
  end subroutine
end subroutine
END
echo 'real(8) :: dx; call slope(2d0, dx); print "(f4.1)", dx; end' > client.f90
write_cube
adcc -O2 -fPIC -c main.c square.c
adfc -O2 -fPIC -c shapes.f90 bodies.f90 slope.f90
gives "$cube" adfc main.o shapes.o bodies.o square.o

adfc -shared slope.o shapes.o bodies.o square.o -o libslope.so
gfortran client.f90 -L. -lslope -Wl,-rpath,"$PWD" -o client
prints 12.0 ./client

mkdir empty
refuses 'install the package flang-22' env PATH="$PWD/empty" "$(command -v adfc)" -c client.f90

cat > CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(slope C Fortran)
add_executable(client client.f90 slope.f90 shapes.f90 bodies.f90 square.c)
END
rm ./*.mod
FC=adfc CC=adcc cmake -B build > log.txt
cmake --build build > log.txt
prints 12.0 build/client
